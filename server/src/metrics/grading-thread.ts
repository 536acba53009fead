// The entry point of a thread that grades one answer at a time, and gives each metric a time limit.
import { Script } from 'node:vm'
import { parentPort, type MessagePort } from 'node:worker_threads'
import { codeOf } from '@broks-forge/sdk/errors'
import { member, parseJson } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Answer } from '../agents/replies/answer.ts'
import { connectThread } from '../platform/threads.ts'
import { scoreSafely, scorerOrUnscored } from './local-grading.ts'
import { unscored, type LocalSample, type Result, type Scorer } from './scorer.ts'

const LIMIT_MS = 1000
/** A long output gets a further second for each of these. */
const CHARACTERS_A_SECOND = 250_000
const MOST_PROFILES = 8

interface SentSample extends Pick<LocalSample, 'latencyMs'> {
  answer: Omit<Answer, 'toolCalls'> & { toolCalls: string | null }
  /** A JSON object of the variables that the metrics need. */
  values: string
}

const scope = globalThis as { timedWork?: () => unknown }
const callWork = new Script('timedWork()')
const compiled = new Map<string, (Scorer | null)[]>()

function grade(id: string, metrics: (Metric | null)[], { answer, latencyMs, values }: SentSample) {
  if (compiled.size > MOST_PROFILES) compiled.clear()
  const scorers = compiled.get(id) ?? metrics.map((metric) => metric && scorerOrUnscored(metric))
  compiled.set(id, scorers)
  const known = parseJson(values)
  const sample = {
    answer: { ...answer, toolCalls: answer.toolCalls === null ? null : parseJson(answer.toolCalls) },
    latencyMs,
    lookUp: (name: string) => member(known, name),
  } as LocalSample
  const length = answer.output.length + (answer.toolCalls?.length ?? 0) + values.length
  const timeout = LIMIT_MS + 1000 * Math.floor(length / CHARACTERS_A_SECOND)

  return scorers.map((scorer): Result | null => {
    if (!scorer) return null
    scope.timedWork = () => scoreSafely(scorer, sample)
    try {
      return callWork.runInThisContext({ timeout })
    } catch (error) {
      if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
      // It was stopped anywhere, perhaps half-way through changing its own state.
      compiled.delete(id)
      return unscored(`The metric took over its limit of ${timeout / 1000} s on this output, and was stopped.`)
    } finally {
      delete scope.timedWork
    }
  })
}

export interface GradingThread {
  grade: typeof grade
}

connectThread(parentPort as MessagePort, { grade })
