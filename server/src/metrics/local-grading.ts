// The metrics that call nobody. Grading that could take long runs on a thread, where it has a time limit.
import { randomUUID } from 'node:crypto'
import { systemErrorCode } from '@broks-forge/sdk/errors'
import { stringifyJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { ToolCall } from '../agents/replies/parsed-reply.ts'
import type { Turn } from '../agents/transcript.ts'
import { FairQueue } from '../platform/concurrency/fair-queue.ts'
import { createThreadPool } from '../platform/concurrency/threads.ts'
import { findValueName } from './extracted-value.ts'
import type { GradingThread } from './grading-thread.ts'
import { scoreSafely, scorerOrUnscored } from './safe-scoring.ts'
import { unscored, type LocalSample } from './scorer.ts'
import type { Score } from './scores.ts'

/** A step is about what reading one character takes. This many hold the event loop for some milliseconds. */
const MAX_STEPS = 300_000
/** Answers arrive many at once, so a profile that proves to take this long leaves the loop at fewer steps. */
const SLOW_MS = 10
const MIN_STEPS = 10_000
/** An item or a metric may list alternatives, each of which is held against the whole output. */
const CHARACTERS_PER_ENTRY = 20

const withThread = createThreadPool<GradingThread>('grading-thread', { maxOldGenerationSizeMb: 512 })
/** One thread for a job, so that its slow answers hold up no other job's. */
const queue = new FairQueue({ running: 4, runningPerTenant: 1 })

const withoutResults = (calls: ToolCall[] | null) => calls && calls.map(({ result: _result, ...call }) => call)

const selectCalls = ({ toolCalls, fromSpans }: Turn): JsonObject => {
  const { gap, seen = null } = fromSpans?.toolCalls ?? {}
  const reading = fromSpans?.toolCalls && {
    toolCalls: gap ? { ...fromSpans.toolCalls, seen: withoutResults(seen) } : {},
  }
  return {
    toolCalls: withoutResults(toolCalls),
    ...(fromSpans && { fromSpans: { ...fromSpans, ...reading } as JsonObject }),
  }
}

/** What these metrics can read of a transcript, beside its output and its amounts. */
function selectRest({ transcript, earlierTurns }: LocalSample, readsTexts: boolean): JsonObject {
  const { documents, extracted, conversation } = transcript
  return {
    ...selectCalls(transcript),
    documents: readsTexts ? documents : documents && documents.map(({ id }) => ({ id })),
    extracted,
    ...(earlierTurns && { earlierTurns: earlierTurns.map(selectCalls) }),
    ...(conversation && { conversation: { turns: conversation.turns.map(selectCalls) } }),
  }
}

/** Gives a score for each of the metrics, in order. Graders of one `tenant` share a thread. */
export function createLocalGrader(metrics: Metric[], tenant: string) {
  const id = randomUUID()
  const scorers = metrics.map(scorerOrUnscored)
  const variables = scorers.flatMap((scorer) => scorer.needs?.map(({ name }) => name) ?? [])
  const stepsACharacter = scorers.reduce(
    (sum, scorer, index) =>
      sum + (scorer.stepsPerCharacter ?? JSON.stringify(metrics[index]).length / CHARACTERS_PER_ENTRY),
    0,
  )
  const readsColumns = variables.some((name) => name !== 'expected')
  const readsRest = metrics.some(
    (metric) => metric.type === 'TOOL_CALL_MATCH' || metric.type === 'RETRIEVAL' || findValueName(metric),
  )
  const readsTexts = metrics.some((metric) => findValueName(metric) === 'documents')
  let maxSteps = MAX_STEPS

  function estimateSteps({ item, transcript }: LocalSample, rest: number) {
    const values =
      (item.expected?.length ?? 0) + (readsColumns ? (item.columns?.length ?? 0) + (item.input?.length ?? 0) : 0)
    const length = 1 + transcript.output.length + rest
    return length * (stepsACharacter + values / CHARACTERS_PER_ENTRY) + values * scorers.length
  }

  return (sample: LocalSample): Score[] | Promise<Score[]> => {
    const { transcript, lookUp } = sample
    const rest = readsRest ? selectRest(sample, readsTexts) : undefined
    const steps = estimateSteps(sample, rest ? stringifyJson(rest).length : 0)
    if (steps <= maxSteps) {
      const began = performance.now()
      const scores = scorers.map((scorer) => scoreSafely(scorer, sample) as Score)
      if (steps > MIN_STEPS && performance.now() - began > SLOW_MS) maxSteps = steps / 2
      return scores
    }
    const { output, latencyMs, costUsd, inputTokens, outputTokens } = transcript
    const values = variables.flatMap((name) =>
      lookUp(name) === undefined ? [] : [[name, lookUp(name) as Json] as const],
    )
    const sent = {
      plain: { output, latencyMs, costUsd, inputTokens, outputTokens },
      // A copy for a thread would lose the class of exact numbers.
      json: stringifyJson({ ...rest, values: Object.fromEntries(values) }),
    }
    return queue
      .run(tenant, undefined, () =>
        withThread(new AbortController().signal, {}, (thread) => thread.grade(id, metrics, sent)),
      )
      .catch((error: unknown) => {
        if (systemErrorCode(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error
        return metrics.map(() =>
          unscored('The metric took over its limit of 512 MB on this output, or another did, and was stopped.'),
        )
      })
  }
}
