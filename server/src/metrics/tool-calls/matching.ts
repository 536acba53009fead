// Pairs the calls that were made with those that were expected, one to one, and as many as can be.
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'

export type Fits = (call: ToolCall, expected: ToolCall) => boolean

/** Calls that were made together, and so have no order. */
export type Step = ToolCall[]

export function groupIntoSteps(calls: ToolCall[]) {
  const steps: Step[] = []
  for (const call of calls) {
    const last = steps.at(-1)
    if (call.withPrevious && last) last.push(call)
    else steps.push([call])
  }
  return steps
}

/** `take` finds a call for one more expectation. A loose one gives its call up if a stricter one needs it. */
function createMatcher(calls: ToolCall[], fits: Fits) {
  const takenBy = new Map<number, ToolCall>()
  function take(expected: ToolCall, tried = new Set<number>()): boolean {
    const free = calls.findIndex((call, index) => !takenBy.has(index) && fits(call, expected))
    if (free >= 0) return Boolean(takenBy.set(free, expected))
    return calls.some((call, index) => {
      const holder = takenBy.get(index)
      if (!holder || tried.has(index) || !fits(call, expected)) return false
      return take(holder, tried.add(index)) && Boolean(takenBy.set(index, expected))
    })
  }
  return { take, findSpare: () => calls.find((_call, index) => !takenBy.has(index)) }
}

/** The first expectation that is left without a call, and the first call that is left without an expectation. */
export function matchInAnyOrder(calls: ToolCall[], expected: ToolCall[], fits: Fits) {
  const { take, findSpare } = createMatcher(calls, fits)
  const [missing] = expected.filter((each) => !take(each))
  return { missing, spare: findSpare() }
}

/** Each step meets as many of the next expectations as it can, which leaves the most for those after it. */
export function findMissingInOrder(steps: Step[], expected: ToolCall[], fits: Fits) {
  let next = 0
  for (const step of steps) {
    const { take } = createMatcher(step, fits)
    while (next < expected.length && take(expected[next] as ToolCall)) next++
  }
  return expected[next]
}

/** Each step uses up as few of the next expectations as it can. */
export function findSpareInOrder(steps: Step[], expected: ToolCall[], fits: Fits) {
  let next = 0
  for (const step of steps) {
    const { take, findSpare } = createMatcher(step, fits)
    for (let left = step.length; left > 0; next++) {
      const due = expected[next]
      if (!due) return findSpare()
      if (take(due)) left--
    }
  }
  return undefined
}
