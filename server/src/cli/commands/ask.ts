import { ASK, type BrokAnswer } from '@broks-forge/sdk/client/operations'
import { withServer } from '../connect.ts'
import { toTerminalLine, createPainter, printJson, type Paint } from '../output/terminal.ts'

const COLOURS = { HEALTHY: 'green', ATTENTION: 'yellow', RISK: 'yellow', FAILED: 'red', UNKNOWN: 'dim' } as const

function formatAnswer(answer: BrokAnswer, paint: Paint) {
  const { intent, verdict, understood, steps, impact, recommendations, followUps } = answer
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ['', paint('bold', title), ...lines.map((line) => `  ${line}`)] : []
  const formatStatement = ({ text, basis }: BrokAnswer['steps'][number]) =>
    toTerminalLine(text) + (basis === 'DERIVED' ? '' : paint('dim', ` (${basis.toLowerCase()})`))
  const next = recommendations.map(({ text, url }) => `${toTerminalLine(text)} ${paint('dim', url)}`)
  const formatFollowUp = ({ question, subject }: BrokAnswer['followUps'][number]) =>
    toTerminalLine(question) +
    (subject ? paint('dim', ` --about ${subject.id}  (${toTerminalLine(subject.title)})`) : '')
  return [
    ...(understood ? [paint('dim', toTerminalLine(understood))] : []),
    `${paint(['bold', COLOURS[verdict.state]], verdict.state)}  ${toTerminalLine(verdict.headline)}`,
    ...section('Reasoning', steps.map(formatStatement)),
    ...section('Impact', impact.map(formatStatement)),
    ...section('Next', next),
    ...section(intent === 'UNKNOWN' ? 'The nearest questions' : 'You can ask', followUps.map(formatFollowUp)),
  ]
}

type AskOptions = { project: string; about?: string; json?: boolean }

export const askCommand = (words: string[], { json, ...options }: AskOptions) =>
  withServer(async ({ client }) => {
    const variables = { ...options, question: words.join(' '), utcOffsetMinutes: -new Date().getTimezoneOffset() }
    const { ask } = await client.query(ASK, variables)
    if (json) printJson(ask)
    else console.log(formatAnswer(ask, createPainter(process.stdout)).join('\n'))
  })
