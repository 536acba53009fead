import { pino, type LevelWithSilent, type LoggerOptions } from 'pino'
import { isOutage, classifyStorageFault } from '../platform/database/outage.ts'

/** Everything retries several times a second in an outage, so each message about one is logged only this often. */
const REPEAT_MS = 10_000

export function createLog(level: LevelWithSilent) {
  const saidAt = new Map<unknown, number>()
  function isRepeat(fields: unknown, message: unknown) {
    const err = (fields as { err?: unknown } | undefined)?.err
    if (!isOutage(err) && !classifyStorageFault(err)) return false
    const now = performance.now()
    if (now - (saidAt.get(message) ?? -Infinity) < REPEAT_MS) return true
    saidAt.set(message, now)
    return false
  }
  const hooks: LoggerOptions['hooks'] = {
    logMethod(args, write) {
      if (!isRepeat(args[0], args[1])) write.apply(this, args)
    },
  }
  // The driver attaches its whole connection, with its keys, to an error.
  const redact = { paths: ['err.client', 'err.command'], remove: true }
  return pino({ level, redact, hooks }, process.stderr)
}
