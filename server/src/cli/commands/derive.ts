import { randomUUID } from 'node:crypto'
import type { Client } from '@broks-forge/sdk/client/client'
import { RESCORE, RETRY_ERRORS } from '@broks-forge/sdk/client/operations'
import type { VariablesOf } from 'gql.tada'
import { withServer } from '../connect.ts'
import { followJob, noteReplacedSecrets, type Output } from '../follow.ts'
import { prepareGate } from '../gate-flags.ts'
import { loadGrading } from '../load-file.ts'
import { patiently } from '../patience.ts'
import { requireWritable } from '../report-files.ts'
import { note } from '../terminal.ts'

type Derivation = VariablesOf<typeof RESCORE>

function derive(
  mutation: typeof RESCORE | typeof RETRY_ERRORS,
  variablesFor: (client: Client) => Derivation | Promise<Derivation>,
  options: Output,
) {
  requireWritable(options)
  return withServer(async ({ client, interrupted, takeSignals }) => {
    const variables = { ...(await patiently(client, interrupted, async () => variablesFor(client))), key: randomUUID() }
    takeSignals()
    const { job } = await patiently(client, interrupted, () => client.query(mutation, variables))
    noteReplacedSecrets(job)
    return followJob(client, job.id, interrupted, options)
  })
}

export const retryCommand = (id: string, options: Output) => derive(RETRY_ERRORS, () => ({ id }), options)

export function rescoreCommand(id: string, file: string | undefined, options: Output) {
  if (file === undefined) return derive(RESCORE, () => ({ id }), options)
  const { grading, gate, folder, dataset, datasetPath } = loadGrading(file)
  if (!dataset) note(`${datasetPath} does not exist, so the job's own expected values are used.`)
  const gateFor = prepareGate(gate, folder)
  const variablesFor = async (client: Client) => ({
    id,
    ...grading,
    gate: await gateFor(client),
    dataset: dataset && { ...dataset, version: { ...dataset.version, uploadId: await client.upload(datasetPath) } },
  })
  return derive(RESCORE, variablesFor, options)
}
