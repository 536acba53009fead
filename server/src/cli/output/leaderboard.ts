// A finished matrix as a person reads it: the verdict, the leaderboard, then why any job did not pass its gate.
import type { MatrixEntry, MatrixReport } from '@broks-forge/sdk/client/operations'
import { RANKINGS } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatDollars, pluralize, truncate } from '@broks-forge/sdk/format'
import { COLOURS, formatVerdictLines } from './job.ts'
import { formatResumeCommand } from './next-steps.ts'
import { formatSliceLines } from './slices.ts'
import { toTerminalLine, type Paint } from './terminal.ts'

const MAX_LABEL_LENGTH = 80
const MAX_SHOWN_SLICES = 5
const FIGURES = [
  ['PASS_RATE', 'passRate'],
  ['COST', 'costUsd'],
  ['LATENCY', 'latencyMs'],
] as const

type Column = [title: string, format: (entry: MatrixEntry) => string | null]

function listColumns({ rankBy, entries }: MatrixReport['leaderboard']): Column[] {
  const { name, show } = RANKINGS[rankBy]
  const isShared = (rank: number) => entries.filter((other) => other.rank === rank).length > 1
  const countColumn = (title: string, key: 'errored' | 'unscored'): Column => [
    title,
    ({ job }) => (job.summary[key] > 0 ? formatCount(job.summary[key]) : null),
  ]
  return [
    ['Rank', ({ rank }) => (rank === null ? '-' : `${rank}${isShared(rank) ? '=' : ''}`)],
    ['Entry', ({ label }) => truncate(toTerminalLine(label), MAX_LABEL_LENGTH)],
    [name, ({ value }) => (value === null ? null : show(value))],
    ['95% interval', ({ interval }) => interval && `${show(interval.low)} to ${show(interval.high)}`],
    ...FIGURES.filter(([kind]) => kind !== rankBy).map(([kind, key]): Column => [
      kind === 'PASS_RATE' ? RANKINGS[kind].name : `Mean ${RANKINGS[kind].name.toLowerCase()}`,
      (entry) => (entry[key] === null ? null : RANKINGS[kind].show(entry[key])),
    ]),
    countColumn('Errored', 'errored'),
    countColumn('Unscored', 'unscored'),
  ]
}

/** A column with nothing in it is left out. */
function formatTable(leaderboard: MatrixReport['leaderboard'], paint: Paint) {
  const { entries } = leaderboard
  const columns = listColumns(leaderboard)
    .filter(([, format]) => entries.some((entry) => format(entry) !== null))
    .map(([title, format]) => [title, ...entries.map((entry) => format(entry) ?? '-')])
  const formatRow = (row: number) =>
    columns.map((cells) => cells[row]?.padEnd(Math.max(...cells.map(({ length }) => length)) + 2)).join('')
  return [
    paint('dim', `${formatRow(0)}Gate`),
    ...entries.map(({ job: { gate } }, index) => formatRow(index + 1) + paint(COLOURS[gate.outcome], gate.outcome)),
  ]
}

function describeEntry({ label, unranked, job }: MatrixEntry, paint: Paint) {
  const { outcome, reasons } = job.gate
  const lines = [
    outcome !== 'PASS' && reasons[0],
    job.status === 'COMPLETED' && unranked && `Not ranked. ${unranked}`,
    job.status === 'COMPLETED' && job.summary.errored > 0 && job.rootCause.headline,
  ].filter((line) => typeof line === 'string')
  if (lines.length === 0) return []
  return [`${toTerminalLine(label)}  ${paint('dim', job.id)}`, ...lines.map((line) => `  ${toTerminalLine(line)}`)]
}

function suggestNextSteps({ id, leaderboard: { entries, hasWinner } }: MatrixReport, file?: string) {
  const [first] = entries
  const stopped = entries.filter(({ job }) => job.status !== 'COMPLETED' && job.stopCause !== 'COST_UNKNOWN')
  const isOutOfBudget = stopped.some(({ job }) => job.stopCause === 'COST_LIMIT')
  const standing = hasWinner ? 'the winner' : 'the first, which is not shown to be the best'
  const doubt = first?.job.gate.outcome === 'PASS' ? '' : ' (it did not pass its gate)'
  return [
    first?.rank && !first.job.part && [`Promote ${standing}${doubt}:`, `forge promote ${first.job.id}`],
    stopped.length > 0 && ['Continue:', formatResumeCommand(id, isOutOfBudget, file)],
    ["A job's runs:", 'forge export JOB'],
  ].filter((row) => Array.isArray(row))
}

export function formatMatrixFindings(report: MatrixReport, paint: Paint) {
  const { name, gate, leaderboard, spentUsd } = report
  const { entries, headline } = leaderboard
  const passing = entries.filter(({ job }) => job.gate.outcome === 'PASS').length
  const tally = `${formatCount(passing)} of ${pluralize(entries.length, 'job')} passed the gate.`
  const spent = spentUsd > 0 ? ` Spent: ${formatDollars(spentUsd)}.` : ''
  const details = entries.flatMap((entry) => describeEntry(entry, paint))
  return [
    ...formatVerdictLines({ outcome: gate.outcome, reasons: [tally + spent, headline, ...gate.notes] }, name, paint),
    '',
    ...formatTable(leaderboard, paint),
    ...entries.flatMap(({ job, label }) => formatSliceLines(job, paint, MAX_SHOWN_SLICES, label)),
    ...(details.length > 0 ? ['', ...details] : []),
  ]
}

export function formatMatrixReport(report: MatrixReport, paint: Paint, file?: string) {
  const steps = suggestNextSteps(report, file).map(([step = '', command]) => `${paint('dim', step)} ${command}`)
  return [...formatMatrixFindings(report, paint), '', ...steps, ''].join('\n')
}
