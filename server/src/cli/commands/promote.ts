import { PROMOTE_JOB, PROMOTE_VERSION, type PromotedVersion } from '@broks-forge/sdk/client/operations'
import { badInput } from '@broks-forge/sdk/errors'
import { count } from '@broks-forge/sdk/format'
import { TOO_MANY_ERRORS } from '../../evaluations/baseline-limits.ts'
import { withServer } from '../connect.ts'
import { note, oneLine } from '../terminal.ts'

const announce = ({ number, artifact }: PromotedVersion, model?: string | null) =>
  console.log(oneLine(`${artifact.name} v${number} is active${model ? `, with the model ${model}` : ''}.`))

export function promoteCommand(id: string, { reason }: { reason?: string }) {
  if (!/^(evaluation|\w+-version):/.test(id)) {
    throw badInput(`"${id}" is neither a version's id (agent-version:…) nor a job's (evaluation:…).`)
  }
  return withServer(async ({ client }) => {
    if (!id.startsWith('evaluation:')) {
      return announce((await client.query(PROMOTE_VERSION, { id, reason })).promoteVersion)
    }
    const reply = await client.query(PROMOTE_JOB, { id, reason })
    const { agent, model, promptVersion, summary } = reply.promoteEvaluation
    announce(agent.activeVersion, model)
    if (promptVersion) announce(promptVersion)
    if (summary.errored / summary.total >= TOO_MANY_ERRORS)
      note(
        `warning: This job will not be the baseline, since ${count(summary.errored)} of its ${count(summary.total)} calls errored. Run \`forge retry ${id}\`, and promote the new job.`,
      )
  })
}
