import { withServer } from '../connect.ts'
import { followJob } from '../follow.ts'
import { loadGrading } from '../load-file.ts'
import { RESCORE, RETRY_ERRORS } from '../operations.ts'

function derive(mutation: string, variables: object, options: { json?: boolean }) {
  return withServer(async ({ client, takeSignals }) => {
    const interrupted = takeSignals()
    const { job } = await client.query<{ job: { id: string } }>(mutation, variables)
    return followJob(client, job.id, interrupted, options)
  })
}

export const retryCommand = (id: string, options: { json?: boolean }) => derive(RETRY_ERRORS, { id }, options)

export const rescoreCommand = async (id: string, file: string | undefined, options: { json?: boolean }) =>
  derive(RESCORE, { id, ...(file !== undefined && (await loadGrading(file))) }, options)
