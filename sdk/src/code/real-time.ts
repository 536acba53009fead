// Functions are also served from inside tests, whose fake timers replace the globals and the members of these modules.
import { performance as clock } from 'node:perf_hooks'
import timers from 'node:timers'

export const { clearInterval, setImmediate, setInterval } = timers

export const performance = { now: clock.now.bind(clock) }
