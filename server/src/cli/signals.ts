import { EXIT } from './output/terminal.ts'

/** Aborts at SIGINT, SIGTERM or a closed terminal, so that the command can end in order. A second signal exits at once. */
export function createInterruptSignal() {
  const controller = new AbortController()
  let firstAt = 0
  function interrupt() {
    // A terminal and npm both pass on one Ctrl-C, so a second signal right behind the first is the same one.
    if (controller.signal.aborted && performance.now() - firstAt > 500) process.exit(EXIT.UNDECIDED)
    firstAt ||= performance.now()
    controller.abort()
  }
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt)
  // Under nohup there is no terminal to lose.
  if (process.stdin.isTTY || process.stderr.isTTY) process.on('SIGHUP', interrupt)
  return controller.signal
}

/** Aborted in a process that the SDK has forked, once its parent has gone. */
export const orphaning = new AbortController()

export const whenAborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())))
