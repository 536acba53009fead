// A brief is several answers read as one, so it says nothing that the same questions would not.
import type { Project } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { answerOf } from '../answer.ts'
import type { Asked, Reply } from '../intent.ts'
import { replyTo } from '../intents.ts'
import { NO_NAMES, readQuestion } from '../language/read-question.ts'
import { lastDays, type TimeWindow } from '../language/time-window.ts'
import { joined } from './joined.ts'
import { promptAdvice, standingOfAll, waitingVersions } from './parts.ts'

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

const within = (asked: Asked, days: number) => ({
  ...asked,
  question: { ...asked.question, window: asked.question.window ?? lastDays(days, asked.now) },
})

/** The first part gives the headline. */
const PARTS: Record<BriefKind, (asked: Asked) => Promise<Reply>[] | Promise<Promise<Reply>[]>> = {
  DAILY: (asked) => [
    replyTo('PERIOD_SUMMARY', within(asked, 1)),
    replyTo('SYSTEM_STATE', asked),
    replyTo('NEXT_WORK', asked),
  ],
  DEPLOYMENT: (asked) => [waitingVersions(asked), replyTo('DECISIONS_UNSUPPORTED', asked)],
  async INCIDENT(asked) {
    const failure = await replyTo('FAILURE_EXPLAIN', asked)
    const { job, artifact } = failure.about ?? {}
    const around = job
      ? [replyTo('HISTORY_SIMILAR', { ...asked, job }), replyTo('ROLLBACK_ADVICE', { ...asked, artifact })]
      : []
    return [Promise.resolve(failure), ...around, replyTo('INVESTIGATIONS_INCOMPLETE', asked)]
  },
  PROMPT: (asked) => [standingOfAll(asked, 'PROMPT'), promptAdvice(asked)],
  EVALUATION: (asked) => [replyTo('EVALUATION_EXPLAIN', asked), replyTo('PERIOD_SUMMARY', within(asked, 7))],
  DATASET: (asked) => [standingOfAll(asked, 'DATASET')],
  KNOWLEDGE: (asked) => [
    replyTo('KNOWLEDGE_TOPIC', asked),
    replyTo('KNOWLEDGE_CONTRADICTIONS', asked),
    replyTo('DECISIONS_UNSUPPORTED', asked),
  ],
  ARCHITECTURE: (asked) => [
    replyTo('GRAPH_VIEW', asked),
    replyTo('PROVIDER_FAILURES', asked),
    replyTo('RISK_RANKING', asked),
  ],
}

export async function briefOf(ctx: Context, project: Project, kind: BriefKind, window?: TimeWindow, now = new Date()) {
  const asked: Asked = { ctx, project, now, question: { ...(await readQuestion('', NO_NAMES, now)), window } }
  return answerOf('BRIEF', joined(await Promise.all(await PARTS[kind](asked)), `project:${project.id}`), {})
}
