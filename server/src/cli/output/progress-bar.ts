import type { JobUpdate } from '@broks-forge/sdk/client/operations'
import { formatCount } from '@broks-forge/sdk/format'
import { printNote, toTerminalLine } from './terminal.ts'

const WIDTH = 24
/** Without a terminal there is no bar to redraw, so a line is printed this often. */
const LOG_EVERY_MS = 10_000

export const OUTCOMES = ['passed', 'failed', 'errored', 'unscored'] as const

export const formatOutcomeCounts = (counts: Record<(typeof OUTCOMES)[number], number>) =>
  OUTCOMES.map((outcome) => `${formatCount(counts[outcome])} ${outcome}`).join(', ')

export function createProgressBar(stream = process.stderr) {
  let loggedAt = performance.now()
  let loggedReason: string | null = null
  const clear = () => void (stream.isTTY && stream.write('\r\x1b[K'))
  return {
    clear,
    show(update: Pick<JobUpdate, 'progress' | 'statusReason'> & Partial<JobUpdate>, part = '') {
      const { progress, statusReason, trials, maxTrials } = update
      const round = maxTrials ? `round ${trials} of at most ${maxTrials}: ` : ''
      const line = `${formatCount(progress.finished)}/${formatCount(progress.planned)}  ${part}${round}${statusReason ? toTerminalLine(statusReason) : formatOutcomeCounts(progress)}`
      if (stream.isTTY) {
        const filled = Math.floor((WIDTH * progress.finished) / progress.planned)
        const bar = `${'█'.repeat(filled)}${'░'.repeat(WIDTH - filled)} ${line}`
        stream.write(`\r${bar.slice(0, (stream.columns || 80) - 1)}\x1b[K`)
      } else if (performance.now() - loggedAt > LOG_EVERY_MS || (statusReason && !loggedReason)) {
        loggedReason = statusReason
        loggedAt = performance.now()
        printNote(line)
      }
    },
  }
}
