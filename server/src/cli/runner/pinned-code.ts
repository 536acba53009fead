import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { RUNNER_NEEDS } from '@broks-forge/sdk/client/operations'
import { notFound } from '@broks-forge/sdk/errors'

/** The names and hashes of a job's code. They only choose among what the local file has. */
export async function loadPinnedCode(client: ForgeClient, id: string) {
  const { evaluationJob } = await client.query(RUNNER_NEEDS, { id })
  if (!evaluationJob) throw notFound('evaluation', id)
  return evaluationJob
}
