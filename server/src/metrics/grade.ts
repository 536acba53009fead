// From a transcript to its scores, and from those to the outcome. It knows of no job, and stores nothing.
import { randomUUID } from 'node:crypto'
import type { Conversation } from '../agents/transcript.ts'
import { redactJson, redactText, type Redact } from '../platform/secrets/redact.ts'
import { truncate } from '@broks-forge/sdk/format'
import { listGeneralMetrics, type AppliedMetric } from './applied-metrics.ts'
import { createLocalGrader } from './local-grading.ts'
import { scoreSafely, scorerOrUnscored } from './safe-scoring.ts'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import { listScoreKeys } from './score-keys.ts'
import { unscored, type Sample } from './scorer.ts'
import {
  createScores,
  findScore,
  NOT_APPLICABLE,
  sameScoreForAll,
  scoreSource,
  type Score,
  type Scores,
} from './scores.ts'

/** Sums of weights such as 0.1 and 0.2 must not fall short of a threshold by rounding. */
const ROUNDING = 1e-9
const MAX_DETAIL_LENGTH = 5000

/** A run is UNSCORED if no metric applies to it, or if the scores that it lacks could change its outcome. */
export function decideOutcome(profile: Profile, scores: Scores) {
  const { passThreshold = 1 } = profile
  const weights = { passed: 0, failed: 0, unscored: 0 }
  for (const key of listScoreKeys(profile)) {
    const score = findScore(scores, key)
    if (score === null || (!score && key.isPartial)) continue
    const result = score?.passed ? 'passed' : score?.passed === false ? 'failed' : 'unscored'
    weights[result] += key.metric?.weight ?? score?.weight ?? 1
  }
  const { passed, failed, unscored } = weights
  if (passed + failed === 0) return 'UNSCORED'
  if (passThreshold === 1) return failed > 0 ? 'FAILED' : unscored > 0 ? 'UNSCORED' : 'PASSED'
  const needed = passThreshold * (passed + failed + unscored) * (1 - ROUNDING)
  return passed >= needed ? 'PASSED' : passed + unscored >= needed ? 'UNSCORED' : 'FAILED'
}

/** Local metrics see a transcript as it came, so redaction changes none of their scores. No secret goes to the others. */
function withRedactedCalls(sample: Sample, redact: Redact): Sample {
  return {
    ...sample,
    post: async (endpoint, body) => redact(await sample.post(endpoint, redactJson(redact, body))),
    models(providerId) {
      const { generate, embed } = sample.models(providerId)
      return {
        generate: (request) =>
          generate({ ...request, messages: request.messages.map((message) => redactJson(redact, message)) }),
        embed: (request) => embed({ ...request, texts: request.texts.map(redact) }),
      }
    },
  }
}

/** A turn's check grades that turn alone. Null if the conversation did not come so far. */
function narrowToTurn(sample: Sample, turn: number | undefined): Sample | null {
  if (turn === undefined) return sample
  const turns = sample.transcript.conversation?.turns ?? []
  const transcript = turns[turn - 1]
  if (!transcript) return null
  return { ...sample, transcript, earlierTurns: turns.slice(0, turn - 1), hasLaterTurns: turn < turns.length }
}

/** Adds what the key alone does not say of the check that gave the score. */
export const describeScore = ({ key, metric }: AppliedMetric, score: Score): Score => ({
  ...score,
  turn: key.turn,
  weight: key.metric || metric?.weight === 1 ? undefined : metric?.weight,
  type: metric?.type === key.type ? undefined : metric?.type,
})

/** For everything that applies to a run which nothing can grade. */
export const giveSameScore = (profile: Profile, applied: AppliedMetric[], score: Score): Scores => ({
  ...sameScoreForAll(listGeneralMetrics(profile), score),
  ...Object.fromEntries(applied.map((each) => [each.key.label, describeScore(each, score)])),
})

const callsOut = ({ metric }: AppliedMetric) => metric !== null && scoreSource(metric) !== 'RULE'

const isCode = ({ metric }: AppliedMetric) => metric?.type === 'CODE'

const NONE: AppliedMetric[] = []

/** These read the whole conversation, so that further turns could not have mended a failure. */
const LASTING_TYPES: (Metric['type'] | undefined)[] = ['TOOL_CALL_MATCH', 'LATENCY', 'COST', 'TOKEN_COUNT']

/** The turns that never took place stand as one whose calls are unknown. */
function withOpenEnd(sample: Sample, conversation: Conversation): Sample {
  const unheld = { ...sample.transcript, conversation: undefined, toolCalls: null, fromSpans: undefined }
  const turns = [...conversation.turns, unheld]
  return { ...sample, transcript: { ...sample.transcript, conversation: { ...conversation, turns } } }
}

export function createGrader(profile: Profile, redact: Redact = (text) => text) {
  const tenant = randomUUID()
  const general = listGeneralMetrics(profile)
  const local = general.filter((metric) => scoreSource(metric) === 'RULE')
  const gradeLocally = createLocalGrader(local, tenant)
  const remote = general
    .filter((metric) => !local.includes(metric))
    .map((metric) => ({ label: metric.label, scorer: scorerOrUnscored(metric) }))
  const toStored = ({ passed, score, detail, list, faultTurn }: Score): Score => ({
    passed,
    score,
    detail: detail == null ? undefined : truncate(redactText(redact, detail), MAX_DETAIL_LENGTH),
    list,
    faultTurn,
  })
  const localGraders = new WeakMap<Metric, ReturnType<typeof createLocalGrader>>()

  async function scoreApplied({ key, metric, scorer }: AppliedMetric, whole: Sample) {
    const sample = narrowToTurn(whole, key.turn)
    if (!sample) return unscored(`The conversation has no turn ${key.turn}.`)
    if (metric?.type === 'CODE') return scoreSafely(scorer, sample)
    if (!metric || scoreSource(metric) !== 'RULE') return scoreSafely(scorer, withRedactedCalls(sample, redact))
    const gradeOne = localGraders.get(metric) ?? createLocalGrader([metric], tenant)
    localGraders.set(metric, gradeOne)
    return (await gradeOne(sample))[0] as Score
  }

  /** Of a conversation that the simulated user broke off, only the failures that were already certain count. */
  async function gradeBrokenOff(sample: Sample, conversation: Conversation, applied: AppliedMetric[]) {
    const unknown = toStored(unscored(`The simulated user failed. ${conversation.failure}`))
    const scores = giveSameScore(profile, applied, unknown)
    const open = withOpenEnd(sample, conversation)
    for (const [index, score] of (await gradeLocally(open)).entries()) {
      const { type, label } = local[index] as Metric
      if (LASTING_TYPES.includes(type) && score.passed === false) scores[label] = toStored(score)
    }
    for (const each of applied.filter(({ metric }) => LASTING_TYPES.includes(metric?.type))) {
      const score = await scoreApplied(each, open)
      if (score.passed === false) scores[each.key.label] = describeScore(each, toStored(score))
    }
    return scores
  }

  /**
   * Fills `scores`, from `createScores`, as they come: the local ones first. Those that it holds are not made again.
   * `applied` is what grades this item besides the general metrics.
   */
  return async (sample: Sample, scores = createScores(), applied = NONE) => {
    const { conversation } = sample.transcript
    if (conversation?.ending === 'SIMULATOR_FAILED')
      Object.assign(scores, await gradeBrokenOff(sample, conversation, applied))
    if (local.some(({ label }) => !(label in scores))) {
      const grading = gradeLocally(sample)
      const graded = grading instanceof Promise ? await grading : grading
      for (const [index, { label }] of local.entries())
        if (!(label in scores)) scores[label] = toStored(graded[index] as Score)
    }
    async function fill(each: AppliedMetric) {
      const score = await scoreApplied(each, sample)
      if (score !== NOT_APPLICABLE) scores[each.key.label] = describeScore(each, toStored(score))
    }
    const open = applied.filter(({ key }) => !(key.label in scores))
    for (const each of open) if (!callsOut(each)) await fill(each)
    // Together, as each is a round trip to the runner, which bounds them.
    if (open.some(isCode)) await sample.lendSlot(Promise.all(open.filter(isCode).map(fill)))
    // One at a time, so that a job's concurrency also bounds its calls to judges and scorers.
    for (const each of open) if (callsOut(each) && !isCode(each)) await fill(each)
    for (const { label, scorer } of remote)
      if (!(label in scores)) scores[label] = toStored(await scoreSafely(scorer, withRedactedCalls(sample, redact)))
    return { outcome: decideOutcome(profile, scores), scores } as const
  }
}
