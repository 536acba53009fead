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
  const advice = first?.rank ? ` To promote the first all the same, run \`forge promote ${first.job.id}\`.` : ''
  throw badInput(`No job is shown to be the best. ${headline}${advice}`)
}

export function promoteCommand(given: string, { reason }: { reason?: string }) {
  if (!/^(evaluation|benchmark|\w+-version):/.test(given)) {
    throw badInput(`"${given}" is neither a version's id (agent-version:…) nor a job's (evaluation:…).`)
  }
  return withServer(async ({ client }) => {
    const id = isBenchmarkId(given) ? await requireWinner(client, given) : given
    if (!id.startsWith('evaluation:')) {
      return printPromoted((await client.query(PROMOTE_VERSION, { id, reason })).promoteVersion)
    }
    const reply = await client.query(PROMOTE_JOB, { id, reason })
    const { agent, model, promptVersion, summary } = reply.promoteEvaluation
    printPromoted(agent.activeVersion, model)
    if (promptVersion) printPromoted(promptVersion)
    if (summary.errored / summary.total >= BASELINE_ERROR_RATE_LIMIT)
      printNote(
        `warning: This job will not be the baseline, since ${formatCount(summary.errored)} of its ${formatCount(summary.total)} calls errored. Run \`forge retry ${id}\`, and promote the new job.`,
      )
  })
}
