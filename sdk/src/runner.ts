// What both ends of a runner's connection go by.

/** It holds the runner's secret. */
export const RUNNER_HEADER = 'x-forge-runner'
export const RUNNER_HEARTBEAT_MS = 1500
export const RUNNER_LEASE_MS = 6000
/** A list of replies may end in one of 10 MB, which grows by a third in Base64. */
export const MAX_REPLIES_BYTES = 32_000_000
const FULL_BATCH_LENGTH = 500_000

/** How many of these messages go in the next list. */
export function countNextBatch(messages: string[]) {
  let length = 0
  return messages.findIndex((json) => (length += json.length) > FULL_BATCH_LENGTH) + 1 || messages.length
}
