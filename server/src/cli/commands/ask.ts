import { ASK, type BrokAnswer } from '@broks-forge/sdk/client/operations'
import { withServer } from '../connect.ts'
import { oneLine, painterFor, printJson, type Paint } from '../terminal.ts'

const COLOURS = { HEALTHY: 'green', ATTENTION: 'yellow', RISK: 'yellow', FAILED: 'red', UNKNOWN: 'dim' } as const

function linesOf({ intent, verdict, understood, steps, impact, recommendations, followUps }: BrokAnswer, paint: Paint) {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ['', paint('bold', title), ...lines.map((line) => `  ${line}`)] : []
  const told = ({ text, basis }: BrokAnswer['steps'][number]) =>
    oneLine(text) + (basis === 'DERIVED' ? '' : paint('dim', ` (${basis.toLowerCase()})`))
  return [
    ...(understood ? [paint('dim', oneLine(understood))] : []),
    `${paint(['bold', COLOURS[verdict.state]], verdict.state)}  ${oneLine(verdict.headline)}`,
    ...section('Reasoning', steps.map(told)),
    ...section('Impact', impact.map(told)),
    ...section(
      'Next',
      recommendations.map(({ text, url }) => `${oneLine(text)} ${paint('dim', url)}`),
    ),
    ...section(
      intent === 'UNKNOWN' ? 'The nearest questions' : 'You can ask',
      followUps.map(
        ({ question, subject }) =>
          oneLine(question) + (subject ? paint('dim', ` --about ${subject.id}  (${oneLine(subject.title)})`) : ''),
      ),
    ),
  ]
}

export const askCommand = (
  words: string[],
  { json, ...options }: { project: string; about?: string; json?: boolean },
) =>
  withServer(async ({ client }) => {
    const variables = { ...options, question: words.join(' '), utcOffsetMinutes: -new Date().getTimezoneOffset() }
    const { ask } = await client.query(ASK, variables)
    if (json) printJson(ask)
    else console.log(linesOf(ask, painterFor(process.stdout)).join('\n'))
  })
