// What every intent is made of.
import type { Artifact, EvaluationJob, Project, Provider, Version } from '../../generated/prisma/client.ts'
import type { Action, Statement } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import type { Confidence, State } from '../record/vocabulary.ts'
import type { QuestionFeature, ParsedQuestion } from './language/parse-question.ts'
import type { IntentName } from './questions.ts'

/** A job brings its agent and that agent's version, and a version its artifact. Empty for the whole project. */
export interface QuestionSubject {
  artifact?: Artifact | undefined
  version?: Version | undefined
  /** The second, where two were named. */
  otherVersion?: Version | undefined
  job?: EvaluationJob | undefined
  /** The earlier, where two were named. */
  otherJob?: EvaluationJob | undefined
  /** The sequence of its item, where a run was named. */
  item?: number | undefined
  provider?: Provider | undefined
  /** One that was named beside an agent or a prompt. Only the jobs on it are meant. */
  dataset?: Artifact | undefined
}

export interface QuestionContext extends QuestionSubject {
  ctx: Context
  project: Project
  question: ParsedQuestion
  now: Date
}

export interface IntentReply {
  state: State
  headline: string
  steps: Statement[]
  impact?: Statement[] | undefined
  actions?: Action[] | undefined
  confidence?: Confidence | null | undefined
  /** What the answer came to be about, if that is narrower than what was asked. */
  about?: QuestionSubject | undefined
  /** The intents to offer next. */
  next: IntentName[]
}

export const replyUnknown = (headline: string, why: Statement, ...next: IntentName[]): IntentReply => ({
  state: 'UNKNOWN',
  headline,
  steps: [why],
  next,
})

export type CueTerm = QuestionFeature | `!${QuestionFeature}`

/** A weight, and features that must all be there. One with `!` before it must not be, and of a list any one will do. */
export type Cue = [weight: number, ...terms: (CueTerm | QuestionFeature[])[]]

export type SubjectNoun = 'agent' | 'prompt' | 'dataset' | 'profile' | 'provider'

interface IntentBase {
  cues: Cue[]
  /** What a question may hold beside its cues' features. A question with any other word is declined. */
  allows?: QuestionFeature[]
  /** The kinds of thing that it can be about. */
  takes: SubjectNoun[]
  /** The qualifiers that it supports. Those have answers of their own. */
  narrowsTo?: ('item' | 'metric' | 'fault')[]
  /** It is about the whole project unless the question names something. */
  ignoresLastTurn?: true
  /** A word that names nothing in the project is its topic. */
  isOfTopic?: true
}

export type Intent = IntentBase &
  (
    | { needsArtifact?: false; answer(asked: QuestionContext): Promise<IntentReply> }
    | { needsArtifact: true; answer(asked: QuestionContext & { artifact: Artifact }): Promise<IntentReply> }
  )
