// Grades a run from before the present rules again, from what was stored of it.
import { parseJson, quickParse } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import type { Run } from '../../generated/prisma/client.ts'
import { answerFrom, whyUnreadable, type Answer } from '../agents/replies/answer.ts'
import { recognizeDocument } from '../agents/replies/formats.ts'
import { splitReasoning } from '../agents/replies/reasoning-tags.ts'
import type { ToolCall } from '../agents/replies/tool-calls.ts'
import { outcomeOf } from '../metrics/grade.ts'
import { isRemote, localGraderFor } from '../metrics/local-grading.ts'
import { unscored, type LocalSample, type Result } from '../metrics/scorer.ts'
import { scorerFor } from '../metrics/scorers.ts'
import { MARK } from '../platform/redact.ts'
import { tablePrice } from '../providers/prices.ts'

/** Raise it with any change that can give the same reply another grade. A job from before it was counted has none. */
export const RULES = 2

export const NOT_STORED = unscored('An older Forge read this reply, and did not keep enough of it to grade it again.')

type Stored = Partial<Omit<Pick<Run, keyof Omit<Answer, 'format'>>, 'costUsd'>> & { costUsd?: number | null }

export const storedAnswer = (run: { [Key in keyof Stored]: Stored[Key] | undefined }): Answer => ({
  output: run.output ?? '',
  reasoning: run.reasoning ?? null,
  toolCalls: run.toolCalls ? (parseJson(run.toolCalls) as ToolCall[]) : null,
  finishReason: run.finishReason ?? null,
  firstTokenMs: run.firstTokenMs ?? null,
  inputTokens: run.inputTokens ?? null,
  outputTokens: run.outputTokens ?? null,
  cachedTokens: run.cachedTokens ?? null,
  reasoningTokens: run.reasoningTokens ?? null,
  costUsd: run.costUsd ?? null,
})

/** Whether what was stored is not quite what the agent said, so that grading it could give another result. */
export const wasRedacted = ({ output, toolCalls }: Partial<Record<'output' | 'toolCalls', string | null>>) =>
  [output, toolCalls].some((text) => text?.includes(MARK))

export type OlderAgent = Partial<Pick<AgentSettings, 'protocol' | 'model' | 'output'>>

/** The versions of the rules behind a job's results. They differ where a re-score has graded an older job's outputs. */
export interface Rules {
  readingRules?: number | undefined
  gradingRules?: number | undefined
}

/** What is needed of the agent to read its stored answers again. Undefined if today's rules read them. */
export const olderAgentOf = ({ readingRules = 1, agent }: Rules & { agent: OlderAgent }) =>
  readingRules < RULES ? agent : undefined

/** Older rules kept a list of content blocks, or a whole message, as its JSON text. */
function blocksIn(output: string, agent: OlderAgent) {
  const document = /^[[{]/.test(output) ? quickParse(output) : undefined
  if (document === undefined || (agent.output && !Array.isArray(document))) return null
  try {
    const reading = recognizeDocument(document) ?? recognizeDocument({ output: document })
    return reading && !whyUnreadable(reading.parts) ? answerFrom(reading) : null
  } catch {
    return null
  }
}

/** A stored answer as it would be read now, as far as what was stored allows. */
export async function reread(answer: Answer, agent: OlderAgent): Promise<Answer> {
  const isJson = agent.protocol === 'JSON'
  const { output, reasoning, toolCalls } = (isJson && blocksIn(answer.output, agent)) || {
    ...splitReasoning(answer.output),
    // These would have shown a call.
    toolCalls: agent.protocol === 'OPENAI_CHAT' || agent.protocol === 'MODEL' ? [] : null,
  }
  const now = { ...answer, output, reasoning: answer.reasoning ?? reasoning, toolCalls: answer.toolCalls ?? toolCalls }
  // More reasoning than output shows that the reply counted the two apart.
  if (now.outputTokens === null || (now.reasoningTokens ?? 0) <= now.outputTokens) return now
  now.outputTokens += now.reasoningTokens ?? 0
  const [was, is] = agent.model
    ? await Promise.all([tablePrice(agent.model, answer), tablePrice(agent.model, now)])
    : []
  if (was && Math.abs(was - (answer.costUsd ?? 0)) < 1e-11) now.costUsd = is ?? null
  return now
}

/** Its options may be refused now, and then no job of today has this metric to compare it with. */
function canRun(metric: Metric) {
  try {
    return !isRemote(metric) && Boolean(scorerFor(metric))
  } catch {
    return false
  }
}

/** Grades by the metrics that cost nothing. The others keep their results, as does a check of calls that were not kept. */
export function regraderFor(profile: Profile) {
  const grade = localGraderFor(profile.metrics)
  const runnable = profile.metrics.map(canRun)
  return async (sample: LocalSample, stored: (Result | null)[]) => {
    const results = (await grade(sample)).map((result, index) => {
      const isKept =
        !runnable[index] || (profile.metrics[index]?.type === 'TOOL_CALL_MATCH' && !sample.answer.toolCalls)
      return (isKept ? stored[index] : result) ?? NOT_STORED
    })
    return { outcome: outcomeOf(profile, results), results }
  }
}

/** Older rules joined the text before a call to the text after it, with nothing between. */
const SEAMS = /(?<=[.!?:…\n])(?=\S)/g
const MOST_SEAMS = 5

/** Whether a failed run would have passed, had it made calls that were not kept, and its output begun after them. */
export function misreadCheckFor(profile: Profile) {
  const regrade = regraderFor(profile)
  return async (sample: LocalSample, stored: (Result | null)[]) => {
    const { output } = sample.answer
    const hopeful = stored.map((result, index) =>
      profile.metrics[index]?.type === 'TOOL_CALL_MATCH' ? { passed: true, score: 1, detail: null } : result,
    )
    const starts = [0, ...[...output.slice(0, 10_000).matchAll(SEAMS)].slice(0, MOST_SEAMS).map(({ index }) => index)]
    for (const start of starts) {
      const { outcome } = await regrade(
        { ...sample, answer: { ...sample.answer, output: output.slice(start) } },
        hopeful,
      )
      if (outcome === 'PASSED') return true
    }
    return false
  }
}
