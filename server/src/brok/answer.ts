// The shape that every answer and brief has.
import type { Action, FollowUp, Statement } from '../diagnosis/statements.ts'
import type { Confidence, State } from '../record/vocabulary.ts'
import type { Reply, Subject } from './intent.ts'
import { INTENTS } from './intents.ts'
import { QUESTIONS, type IntentName } from './questions.ts'
import { idOfSubject, nounOfSubject } from './subject.ts'

export interface Answer {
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
export function followUp(intent: IntentName, subject: Subject): FollowUp[] {
  const { takes, needsArtifact, ignoresLastTurn } = INTENTS[intent]
  const noun = nounOfSubject(subject)
  const question = QUESTIONS[intent]('it')
  if (ignoresLastTurn || QUESTIONS[intent].length === 0) return [{ question, about: null }]
  if (noun && takes.includes(noun)) return [{ question, about: idOfSubject(subject) }]
  return !noun && !needsArtifact ? [{ question, about: null }] : []
}

export function answerOf(
  intent: Answer['intent'],
  reply: Reply,
  asked: Subject,
  understood: string | null = null,
): Answer {
  const { state, headline, steps, impact = [], actions = [], confidence = null, about = asked, next } = reply
  const followUps = [...new Set(next)].flatMap((name) => followUp(name, about))
  return {
    intent,
    verdict: { state, headline },
    confidence,
    understood,
    about: idOfSubject(about),
    steps,
    impact,
    actions,
    followUps,
  }
}

/** Every id that it cites, once. */
export const citedBy = ({ steps, impact, actions }: Answer) => [
  ...new Set([
    ...[...steps, ...impact].flatMap(({ references }) => references),
    ...actions.flatMap(({ id, against }) => (against ? [id, against] : id)),
  ]),
]
