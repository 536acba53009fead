// A brief is several answers read as one, so it says nothing that the same questions would not.
import type { Project } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { byWorstState } from '../../record/vocabulary.ts'
import { sayUnknown, say } from '../../diagnosis/statements.ts'
import { toQuestionAnswer } from '../answer.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import { answerIntent } from '../intents.ts'
import { NO_NAMES, parseQuestion } from '../language/parse-question.ts'
import { lastDays, type TimeWindow } from '../language/time-window.ts'
import { summarizePromptAdvice, summarizeArtifacts, summarizeWaitingVersions } from './parts.ts'

const uniqueByText = <Value extends { text: string }>(values: Value[]) => [
  ...new Map(values.map((value) => [value.text, value])).values(),
]

/** Takes the worst state that was measured. That reply's headline follows the first reply's. */
function mergeReplies(replies: IntentReply[], projectId: string): IntentReply {
  const lead = replies[0] as IntentReply
  const gravest = replies.filter(({ state }) => state !== 'UNKNOWN').sort(byWorstState)[0] ?? lead
  const heading = ({ headline, state }: IntentReply) => (state === 'UNKNOWN' ? sayUnknown : say)(headline, projectId)
  // If the brief's own subject is unmeasured, other healthy parts do not make it healthy.
  const isUnmeasured = lead.state === 'UNKNOWN' && gravest.state === 'HEALTHY'
  return {
    state: isUnmeasured ? 'UNKNOWN' : gravest.state,
    headline: gravest === lead || isUnmeasured ? lead.headline : `${lead.headline} ${gravest.headline}`,
    steps: uniqueByText(replies.flatMap((reply) => (reply === lead ? reply.steps : [heading(reply), ...reply.steps]))),
    impact: uniqueByText(replies.flatMap(({ impact = [] }) => impact)),
    actions: uniqueByText(replies.flatMap(({ actions = [] }) => actions)),
    confidence: lead.confidence,
    about: lead.about,
    next: lead.next,
  }
}

export const BRIEF_KINDS = {
  DAILY: 'The last 24 hours, how things stand, and what to do next.',
  DEPLOYMENT: 'Versions that are waiting, and promotions that had no job behind them.',
  INCIDENT: 'The newest failure, its precedents, whether to roll back, and what else is unresolved.',
  PROMPT: 'How the prompts stand, and what the prompt advisor found.',
  EVALUATION: 'The newest job, and the last 7 days.',
  DATASET: 'How the datasets stand.',
  KNOWLEDGE: 'What the record knows, and what contradicts it.',
  ARCHITECTURE: 'What the project holds, its providers, and its risks.',
}

export type BriefKind = keyof typeof BRIEF_KINDS

const withDefaultWindow = (asked: QuestionContext, days: number) => ({
  ...asked,
  question: { ...asked.question, window: asked.question.window ?? lastDays(days, asked.now) },
})

/** The first part gives the headline. */
const PARTS: Record<BriefKind, (asked: QuestionContext) => Promise<IntentReply>[] | Promise<Promise<IntentReply>[]>> = {
  DAILY: (asked) => [
    answerIntent('PERIOD_SUMMARY', withDefaultWindow(asked, 1)),
    answerIntent('SYSTEM_STATE', asked),
    answerIntent('NEXT_WORK', asked),
  ],
  DEPLOYMENT: (asked) => [summarizeWaitingVersions(asked), answerIntent('DECISIONS_UNSUPPORTED', asked)],
  async INCIDENT(asked) {
    const failure = await answerIntent('FAILURE_EXPLAIN', asked)
    const { job, artifact } = failure.about ?? {}
    const around = job
      ? [answerIntent('HISTORY_SIMILAR', { ...asked, job }), answerIntent('ROLLBACK_ADVICE', { ...asked, artifact })]
      : []
    return [Promise.resolve(failure), ...around, answerIntent('INVESTIGATIONS_INCOMPLETE', asked)]
  },
  PROMPT: (asked) => [summarizeArtifacts(asked, 'PROMPT'), summarizePromptAdvice(asked)],
  EVALUATION: (asked) => [
    answerIntent('EVALUATION_EXPLAIN', asked),
    answerIntent('PERIOD_SUMMARY', withDefaultWindow(asked, 7)),
  ],
  DATASET: (asked) => [summarizeArtifacts(asked, 'DATASET')],
  KNOWLEDGE: (asked) => [
    answerIntent('KNOWLEDGE_TOPIC', asked),
    answerIntent('KNOWLEDGE_CONTRADICTIONS', asked),
    answerIntent('DECISIONS_UNSUPPORTED', asked),
  ],
  ARCHITECTURE: (asked) => [
    answerIntent('GRAPH_VIEW', asked),
    answerIntent('PROVIDER_FAILURES', asked),
    answerIntent('RISK_RANKING', asked),
  ],
}

export async function createBrief(
  ctx: Context,
  project: Project,
  kind: BriefKind,
  window?: TimeWindow,
  now = new Date(),
) {
  const question = { ...(await parseQuestion('', NO_NAMES, now)), window }
  const replies = await Promise.all(await PARTS[kind]({ ctx, project, now, question }))
  return toQuestionAnswer('BRIEF', mergeReplies(replies, `project:${project.id}`), {})
}
