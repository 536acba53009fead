import { randomUUID } from 'node:crypto'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { RESCORE, RETRY_ERRORS } from '@broks-forge/sdk/client/operations'
import type { VariablesOf } from 'gql.tada'
import { withServer } from '../connect.ts'
import { waitAndReport, printReplacedSecrets, type OutputOptions } from '../follow-job.ts'
import { prepareGate } from '../forge-file/gate-flags.ts'
import { loadGrading } from '../forge-file/load.ts'
import { retryWhileUnavailable } from '../retry.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'

type Derivation = VariablesOf<typeof RESCORE>

function startDerivedJob(
  mutation: typeof RESCORE | typeof RETRY_ERRORS,
  variablesFor: (client: ForgeClient) => Derivation | Promise<Derivation>,
  options: OutputOptions,
) {
  requireWritable(options)
  return withServer(async ({ client, interrupted, takeSignals }) => {
    const variables = {
      ...(await retryWhileUnavailable(client, interrupted, async () => variablesFor(client))),
      key: randomUUID(),
    }
    takeSignals()
    const { job } = await retryWhileUnavailable(client, interrupted, () => client.query(mutation, variables))
    printReplacedSecrets(job)
    return waitAndReport(client, job.id, interrupted, options)
  })
}

export const retryCommand = (id: string, options: OutputOptions) =>
  startDerivedJob(RETRY_ERRORS, () => ({ id }), options)

export async function rescoreCommand(id: string, file: string | undefined, options: OutputOptions) {
  if (file === undefined) return startDerivedJob(RESCORE, () => ({ id }), options)
  const { grading, gate, folder, uploadDataset, datasetPath } = await loadGrading(file)
  if (!uploadDataset) printNote(`${datasetPath} does not exist, so the job's own expected values are used.`)
  const gateFor = prepareGate(gate, folder)
  const variablesFor = async (client: ForgeClient) => ({
    id,
    ...grading,
    gate: await gateFor(client),
    dataset: await uploadDataset?.(client),
  })
  return startDerivedJob(RESCORE, variablesFor, options)
}
