import { statfsSync } from 'node:fs'

/** One segment of PostgreSQL's log, without room for which it stops. */
const MIN_FREE_BYTES = 16 * 2 ** 20

/** False where it cannot be told, as for a folder that does not exist. */
export function isDiskFull(folder: string, leastFreeBytes = MIN_FREE_BYTES) {
  try {
    const { bavail, bsize } = statfsSync(folder)
    return bavail * bsize < leastFreeBytes
  } catch {
    return false
  }
}
