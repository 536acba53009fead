import type { JobUpdate } from '@broks-forge/sdk/client/operations'
import { count } from '@broks-forge/sdk/format'
import { note, oneLine } from './terminal.ts'

const WIDTH = 24
/** Without a terminal there is no bar to redraw, so a line is printed this often. */
const LOG_EVERY_MS = 10_000

export function describeCounts({
  passed,
  failed,
  errored,
  unscored,
}: Omit<JobUpdate['progress'], 'planned' | 'finished'>) {
  return `${count(passed)} passed, ${count(failed)} failed, ${count(errored)} errored, ${count(unscored)} unscored`
}

export function progressBar(stream = process.stderr) {
  let loggedAt = performance.now()
  let loggedReason: string | null = null
  const clear = () => void (stream.isTTY && stream.write('\r\x1b[K'))
  return {
    clear,
    show({ progress, statusReason }: JobUpdate) {
      const line = `${count(progress.finished)}/${count(progress.planned)}  ${statusReason ? oneLine(statusReason) : describeCounts(progress)}`
      if (stream.isTTY) {
        const filled = Math.floor((WIDTH * progress.finished) / progress.planned)
        const bar = `${'█'.repeat(filled)}${'░'.repeat(WIDTH - filled)} ${line}`
        stream.write(`\r${bar.slice(0, (stream.columns || 80) - 1)}\x1b[K`)
      } else if (performance.now() - loggedAt > LOG_EVERY_MS || (statusReason && !loggedReason)) {
        loggedReason = statusReason
        loggedAt = performance.now()
        note(line)
      }
    },
  }
}
