import { badInput } from '../../platform/errors.ts'
import { withServer } from '../connect.ts'
import { PROMOTE_JOB, PROMOTE_VERSION } from '../operations.ts'
import { oneLine } from '../terminal.ts'

interface Promoted {
  number: number
  artifact: { name: string }
}

const announce = ({ number, artifact }: Promoted) => console.log(`${oneLine(artifact.name)} v${number} is active.`)

export function promoteCommand(id: string, { reason }: { reason?: string }) {
  if (!/^(evaluation|\w+-version):/.test(id)) {
    throw badInput(`"${id}" is neither a version's id (agent-version:…) nor a job's (evaluation:…).`)
  }
  return withServer(async ({ client }) => {
    if (!id.startsWith('evaluation:')) {
      return announce(
        (await client.query<{ promoteVersion: Promoted }>(PROMOTE_VERSION, { id, reason })).promoteVersion,
      )
    }
    type Reply = { promoteEvaluation: { agentVersion: Promoted; promptVersion: Promoted | null } }
    const { agentVersion, promptVersion } = (await client.query<Reply>(PROMOTE_JOB, { id, reason })).promoteEvaluation
    announce(agentVersion)
    if (promptVersion) announce(promptVersion)
  })
}
