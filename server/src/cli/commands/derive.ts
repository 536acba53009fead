import { randomUUID } from 'node:crypto'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { RESCORE, RETRY_ERRORS } from '@broks-forge/sdk/client/operations'
import type { VariablesOf } from 'gql.tada'
import { withRunner, withServer, type CommandContext } from '../connect.ts'
import { waitAndReport, printReplacedSecrets, type OutputOptions } from '../follow-job.ts'
import { prepareGate } from '../forge-file/gate-flags.ts'
import { loadGrading, type SuiteSource } from '../forge-file/load.ts'
import { retryWhileUnavailable } from '../retry.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'
import { loadPinnedCode } from '../runner/pinned-code.ts'
import { withPinnedRunner } from '../runner/pinned-runner.ts'
import type { Runner } from '../runner/runner.ts'

type Derivation = VariablesOf<typeof RESCORE>

async function startDerivedJob(
  { client, interrupted, takeSignals }: CommandContext,
  mutation: typeof RESCORE | typeof RETRY_ERRORS,
  variablesFor: (client: ForgeClient) => Derivation | Promise<Derivation>,
  options: OutputOptions & { runner: Runner | undefined },
) {
  const { runner, ...output } = options
  const variables = {
    ...(await retryWhileUnavailable(client, interrupted, async () => variablesFor(client))),
    key: randomUUID(),
  }
  takeSignals()
  const { job } = await retryWhileUnavailable(client, interrupted, () => client.query(mutation, variables))
  printReplacedSecrets(job)
  return waitAndReport(client, job.id, interrupted, output, runner)
}

/** For a new job that calls the same code as its source did. */
function withSourceCode(
  { id, source, mayCallAgent }: { id: string; source: SuiteSource; mayCallAgent: boolean },
  work: (session: CommandContext, runner: Runner | undefined) => Promise<number>,
) {
  return withServer(async (session) => {
    const { client, interrupted } = session
    const pinned = await retryWhileUnavailable(client, interrupted, () => loadPinnedCode(client, id))
    const callsAgent = mayCallAgent && pinned.agentVersion.runOn === 'CLIENT'
    return withPinnedRunner(client, [{ pinned, callsAgent }], source, (runner) => work(session, runner))
  })
}

export function retryCommand(id: string, source: SuiteSource, options: OutputOptions) {
  requireWritable(options)
  return withSourceCode({ id, source, mayCallAgent: true }, (session, runner) =>
    startDerivedJob(session, RETRY_ERRORS, () => ({ id }), { ...options, runner }),
  )
}

export async function rescoreCommand(
  id: string,
  source: SuiteSource,
  options: OutputOptions & { regrade?: boolean | undefined },
) {
  requireWritable(options)
  const file = source === undefined ? undefined : await loadGrading(source)
  if (file && !file.uploadDataset)
    printNote(`${file.datasetPath} does not exist, so the job's own expected values are used.`)
  const gateFor = file && prepareGate(file.gate, file.folder)
  const variablesFor = async (client: ForgeClient) => ({
    id,
    regrade: options.regrade,
    ...file?.grading,
    slices: file?.slices,
    gate: await gateFor?.(client),
    dataset: await file?.uploadDataset?.(client),
  })
  const start = (session: CommandContext, runner: Runner | undefined) =>
    startDerivedJob(session, RESCORE, variablesFor, { ...options, runner })
  return file?.grading.profile
    ? withRunner(file.runner, (session) => start(session, file.runner))
    : withSourceCode({ id, source, mayCallAgent: false }, start)
}
