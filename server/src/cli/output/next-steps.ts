// What to check or run after a job, as rows of a name and a text.
import type { JobReport } from '@broks-forge/sdk/client/operations'
import { abbreviate } from './layout.ts'

type Row = [name: string, text: string]

/** The error classes that suggest a wrong URL path, or wrong keys in the request's body. */
const REQUEST_ERROR_CLASSES = ['OTHER_HTTP', 'SERVER_ERROR']

function describeRequest({ request, summary }: JobReport): Row[] {
  if (
    !request?.url ||
    !request.body ||
    !summary.errors.some(({ errorClass }) => REQUEST_ERROR_CLASSES.includes(errorClass))
  )
    return []
  const { origin, pathname } = new URL(request.url)
  return [['Sent:', `POST ${origin}${pathname} with ${abbreviate(request.body)}. agent.url and agent.body set these.`]]
}

const DEFAULT_FILE = 'forge.yaml'

const quoteForShell = (word: string) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)

/** A command, with the file that it must be told of. */
const withFile = (command: string, file: string) =>
  file === DEFAULT_FILE ? command : `${command} ${quoteForShell(file)}`

export const formatResumeCommand = (id: string, isOutOfBudget: boolean, file = DEFAULT_FILE) =>
  withFile(`forge resume ${id}`, file) + (isOutOfBudget ? ' --max-cost-usd AMOUNT' : '')

export function suggestNextSteps(report: JobReport, file = DEFAULT_FILE): Row[] {
  const { id, status, summary } = report
  const evaluate = withFile('forge eval', file)
  const resume = formatResumeCommand(id, report.stopCause === 'COST_LIMIT', file)
  if (report.erasedAt || report.expiredAt) return [['Its texts are gone. For a new job:', evaluate]]
  // A job keeps the settings that it pinned, so resuming it would not try an edit.
  if (report.stopCause === 'CALLS_FAILED' && summary.errored === summary.total) {
    if (report.request?.codeHash)
      return [
        [`If you edit the code or ${file}:`, evaluate],
        ['If you mend something that it calls:', resume],
      ]
    return [...describeRequest(report), [`If you edit ${file}:`, evaluate], ['If you mend the agent:', resume]]
  }
  const isWhole = status === 'COMPLETED' && !report.stoppedEarly
  const rows: (Row | false)[] = [
    ['Every run:', `forge export ${id}`],
    isWhole &&
      summary.errored + summary.simulatorFailures > 0 && ['Retry errors:', withFile(`forge retry ${id}`, file)],
    isWhole &&
      (summary.unscored > 0 || (summary.passed === 0 && summary.failed > 0 && !report.comparison)) && [
        "Grade again, by a file's metrics:",
        `forge rescore ${id} ${quoteForShell(file)}`,
      ],
    status !== 'COMPLETED' &&
      report.stopCause !== 'COST_UNKNOWN' &&
      !/ was deleted/.test(report.statusReason ?? '') && ['Continue:', resume],
  ]
  return rows.filter((row) => row !== false)
}
