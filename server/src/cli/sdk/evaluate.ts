// The SDK's `evaluate`: a command whose suite comes from the parent process, and whose report goes back to it.
import type { EstimateReport, JobReport, MatrixReport } from '@broks-forge/sdk/client/operations'
import { connectFunctions } from '@broks-forge/sdk/code/call-functions'
import type { LocalCode } from '@broks-forge/sdk/code/local-code'
import { ForgeError } from '@broks-forge/sdk/errors'
import type { EvaluateRequest } from '@broks-forge/sdk/library/messages'
import { partSchema } from '@broks-forge/sdk/schema/part'
import { validate } from '@broks-forge/sdk/schema/validation'
import { rescoreCommand, retryCommand, topUpCommand } from '../commands/derive.ts'
import { evalCommand } from '../commands/eval.ts'
import { resumeCommand } from '../commands/jobs.ts'
import type { Suite } from '../forge-file/load.ts'
import { parseForgeFile } from '../forge-file/parse.ts'
import { formatFindings } from '../output/job.ts'
import { formatMatrixFindings } from '../output/leaderboard.ts'
import { plain } from '../output/terminal.ts'
import { parentChannel } from './parent.ts'

const COMMANDS = { resume: resumeCommand, retry: retryCommand, rescore: rescoreCommand, topUp: topUpCommand }

/** If the parent dies, its calls stay unanswered, and so are made again when the job is resumed. */
function openFunctions(hashes: Record<string, string>) {
  const { call } = connectFunctions(parentChannel)
  const open = (name: string, hash: string): LocalCode => ({
    hash,
    start: async () => {},
    call: (request, options) => call(name, request, options),
    close: async () => {},
  })
  return new Map(Object.entries(hashes).map(([name, hash]) => [name, open(name, hash)]))
}

/** `--json` does not ask for these. */
const withoutFailures = ({ runs, request, ...job }: JobReport) => job

function describeReport(report: JobReport | MatrixReport | EstimateReport) {
  if ('callees' in report) return { json: JSON.stringify(report), findings: report.headline }
  if (!('leaderboard' in report))
    return { json: JSON.stringify(withoutFailures(report)), findings: formatFindings(report, plain).join('\n') }
  const { leaderboard } = report
  const entries = leaderboard.entries.map((entry) => ({ ...entry, job: withoutFailures(entry.job) }))
  const json = JSON.stringify({ ...report, leaderboard: { ...leaderboard, entries } })
  // A leaderboard shows no items, so those of the first job that did not pass follow it.
  const unpassed = leaderboard.entries.find(({ job }) => job.gate.outcome !== 'PASS')
  const items = unpassed ? ['', ...formatFindings(unpassed.job, plain)] : []
  return { json, findings: [...formatMatrixFindings(report, plain), ...items].join('\n') }
}

export async function evaluate({
  settings,
  items,
  hashes,
  from,
  part,
  reuse,
  regrade,
  dryRun,
  files,
}: EvaluateRequest) {
  const suite: Suite = {
    // Errors name inline items by their file.
    file: 'dataset.items',
    settings: parseForgeFile(settings),
    items,
    functions: openFunctions(hashes),
  }
  let report: JobReport | MatrixReport | EstimateReport | undefined
  const { maxCostUsd } = suite.settings
  const options = {
    ...files,
    ...validate(partSchema, JSON.parse(part)),
    maxCostUsd,
    reuse,
    regrade,
    dryRun,
    takeEstimate: (given: EstimateReport) => void (report = given),
    takeReport: (given: JobReport | MatrixReport) => void (report = given),
  }
  await (from ? COMMANDS[from.command](from.id, suite, options) : evalCommand(suite, options))
  if (!report) throw new ForgeError('UNAVAILABLE', "Forge's process was interrupted before it had a job.")
  return describeReport(report)
}
