// Grades a run from before the present rules again, from what was stored of it.
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import { toAnswer, whyUnreadable } from '../../agents/replies/answer.ts'
import { recognizeDocument } from '../../agents/replies/formats.ts'
import { splitReasoning } from '../../agents/replies/reasoning-tags.ts'
import type { Transcript } from '../../agents/transcript.ts'
import { listGeneralMetrics } from '../../metrics/applied-metrics.ts'
import { createGrader } from '../../metrics/grade.ts'
import { unscored, type LocalSample, type Sample } from '../../metrics/scorer.ts'
import { createScores, sameScoreForAll, scoreSource, type Scores } from '../../metrics/scores.ts'
import { createScorer } from '../../metrics/scorers.ts'
import { computeTablePrice } from '../../providers/prices.ts'

/** Raise it with any change that can give the same reply another grade. A job from before it was counted has none. */
export const GRADING_RULES_VERSION = 3

export const NOT_STORED = unscored('An older Forge read this reply, and did not keep enough of it to grade it again.')

export type OlderAgent = Partial<Pick<AgentSettings, 'protocol' | 'model' | 'output'>>

/** The versions of the rules behind a job's results. They differ where a re-score has graded an older job's outputs. */
export interface RulesVersions {
  readingRules?: number | undefined
  gradingRules?: number | undefined
}

/** What is needed of the agent to read its stored answers again. Undefined if today's rules read them. */
export const findOlderAgent = ({ readingRules = 1, agent }: RulesVersions & { agent: OlderAgent }) =>
  readingRules < GRADING_RULES_VERSION ? agent : undefined

/** Older rules kept a list of content blocks, or a whole message, as its JSON text. */
function parseContentBlocks(output: string, agent: OlderAgent) {
  const document = /^[[{]/.test(output) ? tryParseJsonFast(output) : undefined
  if (document === undefined || (agent.output && !Array.isArray(document))) return null
  try {
    const reading = recognizeDocument(document) ?? recognizeDocument({ output: document })
    return reading && !whyUnreadable(reading.parts) ? toAnswer(reading) : null
  } catch {
    return null
  }
}

/** A stored answer as it would be read now, as far as what was stored allows. */
export async function reparseAnswer(answer: Transcript, agent: OlderAgent): Promise<Transcript> {
  const isJson = agent.protocol === 'JSON'
  const { output, reasoning, toolCalls } = (isJson && parseContentBlocks(answer.output, agent)) || {
    ...splitReasoning(answer.output),
    // These would have shown a call.
    toolCalls: agent.protocol === 'OPENAI_CHAT' || agent.protocol === 'MODEL' ? [] : null,
  }
  const now = { ...answer, output, reasoning: answer.reasoning ?? reasoning, toolCalls: answer.toolCalls ?? toolCalls }
  // More reasoning than output shows that the reply counted the two apart.
  if (now.outputTokens === null || (now.reasoningTokens ?? 0) <= now.outputTokens) return now
  now.outputTokens += now.reasoningTokens ?? 0
  const [was, is] = agent.model
    ? await Promise.all([computeTablePrice(agent.model, answer), computeTablePrice(agent.model, now)])
    : []
  if (was && Math.abs(was - (answer.costUsd ?? 0)) < 1e-11) now.costUsd = is ?? null
  return now
}

/** Its options may be refused now, and then no job of today has this metric to compare it with. */
function canRun(metric: Metric) {
  try {
    return scoreSource(metric) === 'RULE' && Boolean(createScorer(metric))
  } catch {
    return false
  }
}

/** Grades by the general metrics that cost nothing. The others keep their scores, as does a check of calls that were not kept. */
export function createRegrader(profile: Profile) {
  const grade = createGrader(profile)
  const general = listGeneralMetrics(profile)
  const runnable = new Set(general.filter(canRun))
  return (sample: LocalSample, stored: Scores) => {
    const scores = createScores(stored)
    for (const metric of general) {
      if (runnable.has(metric) && (metric.type !== 'TOOL_CALL_MATCH' || sample.transcript.toolCalls))
        delete scores[metric.label]
      else scores[metric.label] ??= NOT_STORED
    }
    return grade(sample as Sample, scores)
  }
}

/** Older rules joined the text before a call to the text after it, with nothing between. */
const JOIN_POINTS = /(?<=[.!?:…\n])(?=\S)/g
const MAX_JOIN_POINTS = 5

/** Whether a failed run would have passed, had it made calls that were not kept, and its output begun after them. */
export function createMisreadCheck(profile: Profile) {
  const regrade = createRegrader(profile)
  const toolMetrics = listGeneralMetrics(profile).filter(({ type }) => type === 'TOOL_CALL_MATCH')
  return async (sample: LocalSample, stored: Scores) => {
    const { output } = sample.transcript
    const hopeful = { ...stored, ...sameScoreForAll(toolMetrics, { passed: true, score: 1 }) }
    const starts = [
      0,
      ...[...output.slice(0, 10_000).matchAll(JOIN_POINTS)].slice(0, MAX_JOIN_POINTS).map(({ index }) => index),
    ]
    for (const start of starts) {
      const { outcome } = await regrade(
        { ...sample, transcript: { ...sample.transcript, output: output.slice(start) } },
        hopeful,
      )
      if (outcome === 'PASSED') return true
    }
    return false
  }
}
