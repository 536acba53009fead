// The entry point of a thread that grades one answer at a time, and gives each metric a time limit.
import { Script } from 'node:vm'
import { parentPort, type MessagePort } from 'node:worker_threads'
import { systemErrorCode } from '@broks-forge/sdk/errors'
import { getMember, parseJson, type JsonObject } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Transcript } from '../agents/transcript.ts'
import { connectThread } from '../platform/concurrency/threads.ts'
import { scoreSafely, scorerOrUnscored } from './safe-scoring.ts'
import { unscored, type LocalSample, type Scorer } from './scorer.ts'
import type { Score } from './scores.ts'

const LIMIT_MS = 1000
/** A long output gets a further second for each of these. */
const CHARACTERS_PER_SECOND = 250_000
const MAX_PROFILES = 8

interface SentSample {
  plain: Partial<Transcript> & { output: string }
  /** An object of the transcript's other parts, any `earlierTurns`, and the `values` of the variables that the metrics need. */
  json: string
}

const scope = globalThis as { timedWork?: () => unknown }
const callWork = new Script('timedWork()')
const compiled = new Map<string, Scorer[]>()

function grade(id: string, metrics: Metric[], { plain, json }: SentSample) {
  if (compiled.size > MAX_PROFILES) compiled.clear()
  const scorers = compiled.get(id) ?? metrics.map(scorerOrUnscored)
  compiled.set(id, scorers)
  const { values, earlierTurns, ...parts } = parseJson(json) as JsonObject
  const sample = {
    transcript: { ...plain, ...parts },
    ...(earlierTurns && ({ earlierTurns } as object)),
    lookUp: (name: string) => getMember(values, name),
  } as LocalSample
  const length = plain.output.length + json.length
  const timeout = LIMIT_MS + 1000 * Math.floor(length / CHARACTERS_PER_SECOND)

  return scorers.map((scorer): Score => {
    scope.timedWork = () => scoreSafely(scorer, sample)
    try {
      return callWork.runInThisContext({ timeout })
    } catch (error) {
      if (systemErrorCode(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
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
