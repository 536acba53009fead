// A runner for work that goes on from a job: it must find in the local file the very code that the job pinned.
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { PinnedCode } from '@broks-forge/sdk/client/operations'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import type { SuiteSource } from '../forge-file/load.ts'
import type { Runner } from './runner.ts'

async function openRunner(source: SuiteSource, callsAgent: boolean) {
  const { loadRunner, readSuite } = await import('../forge-file/load.ts')
  try {
    return await loadRunner(readSuite(source), callsAgent)
  } catch (error) {
    if (!(error instanceof ForgeError) || typeof source === 'object') throw error
    const advice =
      'Go on from the folder of its forge.yaml. If the SDK started it, give its id to `evaluate` as resume, retry, rescore or topUp.'
    throw badInput(`The job runs code on your machine. ${advice}\n${error.message}`)
  }
}

interface PinnedJob {
  pinned: PinnedCode
  callsAgent: boolean
}

/** Only a function that was given to the SDK has a hash and no module or command. */
function callsFunction({ pinned: { agentVersion, runner }, callsAgent }: PinnedJob) {
  const scorers = runner?.scorers.map(({ options }) => options as Partial<typeof agentVersion>) ?? []
  return [...(callsAgent ? [agentVersion] : []), ...scorers].some(
    (code) => code.codeHash && !code.module && !code.command,
  )
}

/** `work` gets no runner, and no file is read, if there is nothing to call on this machine. */
export async function withPinnedRunner<Result>(
  client: ForgeClient,
  jobs: PinnedJob[],
  source: SuiteSource,
  work: (runner?: Runner) => Promise<Result>,
) {
  const local = jobs.filter(({ pinned, callsAgent }) => callsAgent || pinned.runner?.scorers.length)
  if (local.length === 0) return work()
  if (typeof source !== 'object' && local.some(callsFunction))
    throw badInput(
      'The job calls a function that was given to the SDK, so only that code can go on from it. Give its id to `evaluate` as resume, retry, rescore or topUp, with the same options.',
    )
  const runner = await openRunner(
    source,
    local.some(({ callsAgent }) => callsAgent),
  )
  try {
    for (const { pinned, callsAgent } of local) await runner.match(pinned, callsAgent)
    runner.register(client)
    return await work(runner)
  } finally {
    await runner.close()
  }
}
