import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { PROMOTE_JOB, PROMOTE_VERSION, type PromotedVersion } from '@broks-forge/sdk/client/operations'
import { badInput } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import { BASELINE_ERROR_RATE_LIMIT } from '../../evaluations/baselines/baseline-limits.ts'
import { withServer } from '../connect.ts'
import { isBenchmarkId, loadBenchmark } from '../follow-matrix.ts'
import { printNote, toTerminalLine } from '../output/terminal.ts'

const printPromoted = ({ number, artifact }: PromotedVersion, model?: string | null) =>
  console.log(toTerminalLine(`${artifact.name} v${number} is active${model ? `, with the model ${model}` : ''}.`))

async function requireWinner(client: ForgeClient, benchmarkId: string) {
  const { hasWinner, headline, entries } = (await loadBenchmark(client, benchmarkId)).leaderboard
  const [first] = entries
  if (first && hasWinner) return first.job.id
  if (first?.job.part)
    throw badInput('Its jobs ran only a part of the dataset, so none can be promoted. Run the whole dataset first.')
  const advice = first?.rank ? ` To promote the first all the same, run \`forge promote ${first.job.id}\`.` : ''
  throw badInput(`No job is shown to be the best. ${headline}${advice}`)
}

/** Gives the job if it is thinly measured. */
async function promote(client: ForgeClient, given: string, reason: string | undefined) {
  const id = isBenchmarkId(given) ? await requireWinner(client, given) : given
  if (!id.startsWith('evaluation:'))
    return printPromoted((await client.query(PROMOTE_VERSION, { id, reason })).promoteVersion)
  const reply = await client.query(PROMOTE_JOB, { id, reason })
  const { agent, model, promptVersion, summary, asBaseline } = reply.promoteEvaluation
  printPromoted(agent.activeVersion, model)
  if (promptVersion) printPromoted(promptVersion)
  if (summary.errored / summary.total >= BASELINE_ERROR_RATE_LIMIT)
    return printNote(
      `warning: This job will not be the baseline, since ${formatCount(summary.errored)} of its ${formatCount(summary.total)} calls errored. Run \`forge retry ${id}\`, and promote the new job.`,
    )
  return asBaseline?.warning ? { id, warning: asBaseline.warning } : undefined
}

interface PromoteOptions {
  reason?: string
  topUp?: boolean
  sameBuild?: boolean
}

export function promoteCommand(given: string, file: string | undefined, options: PromoteOptions) {
  const { reason, topUp, sameBuild } = options
  if (!/^(evaluation|benchmark|\w+-version):/.test(given))
    throw badInput(`"${given}" is neither a version's id (agent-version:…) nor a job's (evaluation:…).`)
  if (topUp && /^\w+-version:/.test(given)) throw badInput("--top-up adds trials to a job, so give the job's id.")
  if (!topUp && (file !== undefined || sameBuild)) throw badInput('A file and --same-build are for --top-up.')
  return withServer(async (session) => {
    const thin = await promote(session.client, given, reason)
    if (!thin) return undefined
    if (!topUp)
      return printNote(`${thin.warning}\nTo top it up, while the agent runs this build: forge top-up ${thin.id}`)
    printNote('It is thinly measured, so it is being topped up.')
    return (await import('./derive.ts')).runTopUp(session, thin.id, file, { sameBuild })
  })
}
