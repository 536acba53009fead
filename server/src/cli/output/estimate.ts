// A dry run as a person reads it.
import type { EstimateReport } from '@broks-forge/sdk/client/operations'
import { formatCallee } from '@broks-forge/sdk/estimate-wording'
import { alignRows } from './layout.ts'
import { toTerminalLine, type Paint } from './terminal.ts'

export function formatEstimate({ headline, jobs, callees, notes }: EstimateReport, paint: Paint) {
  const tables = [...new Set(callees.map(({ job }) => job))].flatMap((job) => {
    const rows = callees
      .filter((callee) => callee.job === job)
      .map(formatCallee)
      .map(({ name, calls, cost }): [string, string] => [toTerminalLine(name), `${calls}; ${cost}`])
    return ['', ...(jobs > 1 ? [paint('bold', toTerminalLine(job))] : []), ...alignRows(rows, paint)]
  })
  const closing = [...notes.map(toTerminalLine), 'Nothing was stored or called.']
  return [`${paint('bold', 'DRY RUN')}  ${headline}`, ...tables, '', ...closing, ''].join('\n')
}
