// A runner for work that goes on from a job: it must find in the local file the very code that the job pinned.
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { PinnedCode } from '@broks-forge/sdk/client/operations'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import type { Suite } from '../forge-file/load.ts'
import type { Runner } from './runner.ts'

export type SuiteSource = string | undefined | Suite

async function openRunner(source: SuiteSource, callsAgent: boolean) {
  const { loadRunner, readForgeFile } = await import('../forge-file/load.ts')
  try {
    return await loadRunner(typeof source === 'object' ? source : readForgeFile(source), callsAgent)
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error
    const advice = 'Go on from the folder of its forge.yaml, or from its code if the SDK started it.'
    throw badInput(`The job runs code on your machine. ${advice}\n${error.message}`)
  }
}

/** `work` gets no runner, and no file is read, if there is nothing to call on this machine. */
export async function withPinnedRunner<Result>(
  client: ForgeClient,
  jobs: { pinned: PinnedCode; callsAgent: boolean }[],
  source: SuiteSource,
  work: (runner?: Runner) => Promise<Result>,
) {
  const local = jobs.filter(({ pinned, callsAgent }) => callsAgent || pinned.runner?.scorers.length)
  if (local.length === 0) return work()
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
