/** Wakes one sleeping loop at the earliest time that anyone asked for, even if they asked before it went to sleep. */
export class Alarm {
  #dueAt = Infinity
  #rearm: (() => void) | undefined

  ringIn(ms: number) {
    const dueAt = performance.now() + ms
    if (dueAt >= this.#dueAt) return
    this.#dueAt = dueAt
    this.#rearm?.()
  }

  sleep(atMostMs: number) {
    this.ringIn(atMostMs)
    return new Promise<void>((resolve) => {
      let timer: NodeJS.Timeout | undefined
      const wake = () => {
        this.#dueAt = Infinity
        this.#rearm = undefined
        resolve()
      }
      this.#rearm = () => {
        clearTimeout(timer)
        timer = setTimeout(wake, Math.max(0, this.#dueAt - performance.now()))
      }
      this.#rearm()
    })
  }
}

/** Runs `work` now and again after each pause, until the returned function is called. `alarm` cuts a pause short. */
export function runPeriodically(
  pauseMs: number,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
  alarm = new Alarm(),
) {
  const state = { stopped: false }
  const loop = (async () => {
    while (!state.stopped) {
      await work().catch(onError)
      await alarm.sleep(pauseMs)
    }
  })()
  return async () => {
    state.stopped = true
    alarm.ringIn(0)
    await loop
  }
}
