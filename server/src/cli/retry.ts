// Retries a request while the server is unavailable.
import { setTimeout as sleep } from 'node:timers/promises'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { ForgeError } from '@broks-forge/sdk/errors'
import { printNote } from './output/terminal.ts'

/** UNAVAILABLE covers the server and its database. */
export const RESTART_MS = 5 * 60_000
/** For a server that has not answered yet, whose address may simply be wrong. */
const FIRST_CONTACT_MS = 10_000
const RETRY_MS = 500

/** Repeats `work` while the server is unavailable. It must be safe to repeat after a reply was lost. */
export async function retryWhileUnavailable<Result>(
  client: ForgeClient,
  interrupted: AbortSignal,
  work: () => Promise<Result>,
) {
  let lostAt: number | undefined
  for (;;) {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof ForgeError && error.code === 'UNAVAILABLE')) throw error
      if (lostAt === undefined) printNote(`${error.message} Trying again…`)
      lostAt ??= performance.now()
      if (performance.now() - lostAt > (client.hasAnswered ? RESTART_MS : FIRST_CONTACT_MS)) throw error
      await sleep(RETRY_MS)
      if (interrupted.aborted) throw error
      await client.relocate()
    }
  }
}
