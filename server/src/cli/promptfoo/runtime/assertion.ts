// The shapes that an imported suite's `checks.cjs` and this library share.
import { formatScore } from '@broks-forge/sdk/format'

export type UserFunction = (...args: unknown[]) => unknown

export interface Assertion {
  type: string
  value?: unknown
  threshold?: number
  weight?: number
  config?: unknown
  normalizeUnicode?: boolean | string
  /** Gives the value, where a file of code makes it. */
  valueFrom?: UserFunction
  /** The provider's and the test's, which are applied in order before its own. */
  sharedTransforms?: UserFunction[]
  transform?: UserFunction
  /** Gives a judge its context, from the output before any transform. */
  contextTransform?: UserFunction
  grader?: { url: string; model: string; apiKey?: string; headers?: Record<string, string>; parameters?: object }
  /** The members of an `assert-set`. */
  assert?: Assertion[]
}

export interface Verdict {
  pass: boolean
  score: number
  reason: string
}

export interface Subject {
  output: unknown
  /** The output before any transform. */
  original: unknown
  /** The output before the assertion's own transform. */
  shared: unknown
  /** The output, as JSON if it is not a text. */
  text: string
  context: { prompt: string; vars: Record<string, unknown>; test: { assert?: unknown } }
  /** The provider's, without its output. */
  response: Record<string, unknown>
  latencyMs: number | null
  costUsd: number | null
  finishReason: string | null
}

/** It throws where promptfoo reports an error, which leaves the run unscored. */
export type Grade = (assertion: Assertion, subject: Subject, isNegated: boolean) => Verdict | Promise<Verdict>

/** The run cannot be graded, as opposed to the user's code having failed it. */
export class CannotRun extends Error {}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const fail = (reason: string): Verdict => ({ pass: false, score: 0, reason })

export const toText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))

export function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function decide(holds: boolean, isNegated: boolean, claim: string): Verdict {
  const pass = holds !== isNegated
  return { pass, score: Number(pass), reason: pass ? '' : `The output must ${isNegated ? 'not ' : ''}${claim}.` }
}

/** For an assertion whose score is a measure from 0 to 1. */
export const defineMeasure =
  (defaultThreshold: number, measure: (text: string, references: string[]) => number): Grade =>
  ({ type, value, threshold = defaultThreshold }, { text }, isNegated) => {
    const score = measure(text, [value].flat().map(String))
    const reason = `${type} is ${formatScore(score, threshold)}, and the threshold is ${threshold}.`
    return { pass: score >= threshold !== isNegated, score: isNegated ? 1 - score : score, reason }
  }
