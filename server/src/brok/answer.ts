// The shape that every answer and brief has.
import type { Action, FollowUp, Statement } from '../diagnosis/statements.ts'
import type { Confidence, State } from '../record/vocabulary.ts'
import type { IntentReply, QuestionSubject } from './intent.ts'
import { INTENTS } from './intents.ts'
import { INTENT_QUESTIONS, type IntentName } from './questions.ts'
import { toSubjectId, toSubjectNoun } from './scope/subject.ts'

export interface QuestionAnswer {
  intent: IntentName | 'UNKNOWN' | 'BRIEF'
  verdict: { state: State; headline: string }
  confidence: Confidence | null
  /** How the question was read, where that is not plain from its words, and what of it was left out. */
  understood: string | null
  about: string | null
  steps: Statement[]
  impact: Statement[]
  actions: Action[]
  followUps: FollowUp[]
}

/** The subject goes with it by id, so no name can be misread as a word of the question. */
export function createFollowUp(intent: IntentName, subject: QuestionSubject): FollowUp[] {
  const { takes, needsArtifact, ignoresLastTurn } = INTENTS[intent]
  const noun = toSubjectNoun(subject)
  const question = INTENT_QUESTIONS[intent]('it')
  if (ignoresLastTurn || INTENT_QUESTIONS[intent].length === 0) return [{ question, about: null }]
  if (noun && takes.includes(noun)) return [{ question, about: toSubjectId(subject) }]
  return !noun && !needsArtifact ? [{ question, about: null }] : []
}

export function toQuestionAnswer(
  intent: QuestionAnswer['intent'],
  reply: IntentReply,
  asked: QuestionSubject,
  understood: string | null = null,
): QuestionAnswer {
  const { state, headline, steps, impact = [], actions = [], confidence = null, about = asked, next } = reply
  const followUps = [...new Set(next)].flatMap((name) => createFollowUp(name, about))
  const verdict = { state, headline }
  return { intent, verdict, confidence, understood, about: toSubjectId(about), steps, impact, actions, followUps }
}

/** Every id that it cites, once. */
export const citedIds = ({ steps, impact, actions }: QuestionAnswer) => [
  ...new Set([
    ...[...steps, ...impact].flatMap(({ references }) => references),
    ...actions.flatMap(({ id, against }) => (against ? [id, against] : id)),
  ]),
]
