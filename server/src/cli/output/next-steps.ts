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

export function suggestNextSteps(report: JobReport): Row[] {
  const { id, status, summary } = report
  if (report.erasedAt || report.expiredAt) return [['Its texts are gone. For a new job:', 'forge eval']]
  // A job keeps the settings that it pinned, so resuming it would not try an edit.
  if (report.stopCause === 'CALLS_FAILED' && summary.errored === summary.total) {
    if (report.request?.codeHash)
      return [
        ['If you edit the code or forge.yaml:', 'forge eval'],
        ['If you mend something that it calls:', `forge resume ${id}`],
      ]
    return [
      ...describeRequest(report),
      ['If you edit forge.yaml:', 'forge eval'],
      ['If you mend the agent:', `forge resume ${id}`],
    ]
  }
  const isWhole = status === 'COMPLETED' && !report.stoppedEarly
  const rows: (Row | false)[] = [
    ['Every run:', `forge export ${id}`],
    isWhole && summary.errored + summary.simulatorFailures > 0 && ['Retry errors:', `forge retry ${id}`],
    isWhole &&
      (summary.unscored > 0 || (summary.passed === 0 && summary.failed > 0 && !report.comparison)) && [
        "Grade again, by a file's metrics:",
        `forge rescore ${id} forge.yaml`,
      ],
    status !== 'COMPLETED' &&
      report.stopCause !== 'COST_UNKNOWN' &&
      !/ was deleted/.test(report.statusReason ?? '') && ['Continue:', `forge resume ${id}`],
  ]
  return rows.filter((row) => row !== false)
}
