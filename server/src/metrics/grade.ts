// From a transcript to its scores, and from those to the outcome. It knows of no job, and stores nothing.
import { redactJson, redactText, type Redact } from '../platform/secrets/redact.ts'
import { truncate } from '@broks-forge/sdk/format'
import { createLocalGrader } from './local-grading.ts'
import { scoreSafely, scorerOrUnscored } from './safe-scoring.ts'
import type { Profile } from '@broks-forge/sdk/schema/metric'
import { unscored, type Sample } from './scorer.ts'
import { createScores, findScore, scoreSource, type Score, type Scores } from './scores.ts'

/** Sums of weights such as 0.1 and 0.2 must not fall short of a threshold by rounding. */
const ROUNDING = 1e-9
const MAX_DETAIL_LENGTH = 5000

/** A run is UNSCORED if no metric applies to it, or if the scores that it lacks could change its outcome. */
export function decideOutcome({ metrics, passThreshold = 1 }: Profile, scores: Scores) {
  const weights = { passed: 0, failed: 0, unscored: 0 }
  for (const metric of metrics) {
    const score = findScore(scores, metric)
    if (score !== null)
      weights[score?.passed ? 'passed' : score?.passed === false ? 'failed' : 'unscored'] += metric.weight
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

export function createGrader(profile: Profile, redact: Redact = (text) => text) {
  const local = profile.metrics.filter((metric) => scoreSource(metric) === 'RULE')
  const gradeLocally = createLocalGrader(local)
  const remote = profile.metrics
    .filter((metric) => !local.includes(metric))
    .map((metric) => ({ label: metric.label, scorer: scorerOrUnscored(metric) }))
  const toStored = ({ passed, score, detail, list }: Score): Score => ({
    passed,
    score,
    detail: detail == null ? undefined : truncate(redactText(redact, detail), MAX_DETAIL_LENGTH),
    list,
  })

  /** Fills `scores`, from `createScores`, as they come: the local ones first. Those that it holds are not made again. */
  return async (sample: Sample, scores = createScores()) => {
    const { conversation } = sample.transcript
    if (conversation?.ending === 'SIMULATOR_FAILED') {
      const score = toStored(unscored(`The simulated user failed. ${conversation.failure}`))
      for (const { label } of profile.metrics) scores[label] = score
    }
    if (local.some(({ label }) => !(label in scores))) {
      const grading = gradeLocally(sample)
      const graded = grading instanceof Promise ? await grading : grading
      for (const [index, { label }] of local.entries())
        if (!(label in scores)) scores[label] = toStored(graded[index] as Score)
    }
    // One at a time, so that a job's concurrency also bounds its calls to scorers.
    for (const { label, scorer } of remote)
      if (!(label in scores)) scores[label] = toStored(await scoreSafely(scorer, withRedactedCalls(sample, redact)))
    return { outcome: decideOutcome(profile, scores), scores } as const
  }
}
