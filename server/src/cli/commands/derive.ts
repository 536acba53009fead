import { randomUUID } from 'node:crypto'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { RESCORE, RETRY_ERRORS, TOP_UP } from '@broks-forge/sdk/client/operations'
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

type Derivation = VariablesOf<typeof RESCORE> & VariablesOf<typeof TOP_UP>

async function startDerivedJob(
  { client, interrupted, takeSignals }: CommandContext,
  mutation: typeof RESCORE | typeof RETRY_ERRORS | typeof TOP_UP,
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
async function withSourceCode(
  { client, interrupted }: CommandContext,
  { id, source, mayCallAgent }: { id: string; source: SuiteSource; mayCallAgent: boolean },
  work: (runner: Runner | undefined) => Promise<number>,
) {
  const pinned = await retryWhileUnavailable(client, interrupted, () => loadPinnedCode(client, id))
  const callsAgent = mayCallAgent && pinned.agentVersion.runOn === 'CLIENT'
  return withPinnedRunner(client, [{ pinned, callsAgent }], source, work)
}

export function retryCommand(id: string, source: SuiteSource, options: OutputOptions) {
  requireWritable(options)
  return withServer((session) =>
    withSourceCode(session, { id, source, mayCallAgent: true }, (runner) =>
      startDerivedJob(session, RETRY_ERRORS, () => ({ id }), { ...options, runner }),
    ),
  )
}

type TopUpOptions = OutputOptions & { sameBuild?: boolean | undefined }

export const runTopUp = (session: CommandContext, id: string, source: SuiteSource, options: TopUpOptions) =>
  withSourceCode(session, { id, source, mayCallAgent: true }, (runner) =>
    startDerivedJob(session, TOP_UP, () => ({ id, isSameBuild: options.sameBuild }), { ...options, runner }),
  )

export function topUpCommand(id: string, source: SuiteSource, options: TopUpOptions) {
  requireWritable(options)
  return withServer((session) => runTopUp(session, id, source, options))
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
    : withServer((session) =>
        withSourceCode(session, { id, source, mayCallAgent: false }, (runner) => start(session, runner)),
      )
}
