// From a question to its answer. Where the question is not understood, the answer says so.
import { badInput } from '@broks-forge/sdk/errors'
import { formatCount, formatList } from '@broks-forge/sdk/format'
import type { Project } from '../../generated/prisma/client.ts'
import { quoteVerbatim, unknownStatement, type FollowUp } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import { loadReferenceTitle } from '../record/references.ts'
import { toQuestionAnswer, createFollowUp, type QuestionAnswer } from './answer.ts'
import { BRIEF_KINDS, createBrief, type BriefKind } from './briefs/briefs.ts'
import { findSubject, type SubjectMatch } from './scope/find-subject.ts'
import type { QuestionContext, Intent, IntentReply, QuestionSubject } from './intent.ts'
import { INTENTS } from './intents.ts'
import { isFollowUpFragment, parseQuestion, type ParsedQuestion } from './language/parse-question.ts'
import { matchIntent, type IntentMatch } from './match-intent.ts'
import { answerWithQualifiers } from './qualifiers.ts'
import { loadProjectNames } from './scope/project-names.ts'
import { INTENT_QUESTIONS } from './questions.ts'
import { toSubjectId, findSubjectById } from './scope/subject.ts'

export const MAX_QUESTION_LENGTH = 500
const MAX_CHOICES = 8
const MAX_SUGGESTIONS = 3

export interface AskInput {
  question: string
  /** What the last answer was about, and its intent. */
  about?: string | null | undefined
  lastIntent?: QuestionAnswer['intent'] | null | undefined
  utcOffsetMinutes?: number | null | undefined
}

const DEFAULT_FOLLOW_UPS = (['SYSTEM_STATE', 'RISK_RANKING', 'PERIOD_SUMMARY', 'NEXT_WORK'] as const).flatMap((name) =>
  createFollowUp(name, {}),
)

function unknownAnswer(
  intent: QuestionAnswer['intent'],
  headline: string,
  step: IntentReply['steps'][number],
  followUps: FollowUp[] = DEFAULT_FOLLOW_UPS,
): QuestionAnswer {
  return { ...toQuestionAnswer(intent, { state: 'UNKNOWN', headline, steps: [step], next: [] }, {}), followUps }
}

function matchQuestion(question: ParsedQuestion, { lastIntent }: AskInput): IntentMatch {
  const last = lastIntent === 'UNKNOWN' || lastIntent === 'BRIEF' ? null : lastIntent
  return last && isFollowUpFragment(question) ? { intent: last } : matchIntent(question)
}

/** The nearest questions are offered of the subject that was named or carried over. */
function declineQuestion(
  project: Project,
  question: ParsedQuestion,
  match: Exclude<IntentMatch, { intent: string }>,
  subject: QuestionSubject,
): QuestionAnswer {
  const nearest = match.nearest
    .flatMap((name) =>
      // With no subject, such a question asks back for one.
      toSubjectId(subject) ? createFollowUp(name, subject) : { question: INTENT_QUESTIONS[name]('it'), about: null },
    )
    .slice(0, MAX_SUGGESTIONS)
  const [stranger] = question.strangers
  const headline = [
    nearest.length > 0 ? 'Brok is not sure what that asks.' : 'That is not a question that the record can answer.',
    stranger && `Nothing in ${project.name} is called ${quoteVerbatim(stranger)}.`,
  ]
  const step = unknownStatement(
    nearest.length > 0 && match.unread.length > 0
      ? `No question that it can answer takes in ${formatList(match.unread.map(quoteVerbatim))} along with the rest.`
      : 'Brok answers from the record of this project: its agents, prompts, datasets, evaluations and decisions. It changes nothing.',
    `project:${project.id}`,
  )
  const offers = nearest.length > 0 ? nearest : DEFAULT_FOLLOW_UPS
  return { ...unknownAnswer('UNKNOWN', headline.filter(Boolean).join(' '), step, offers), about: toSubjectId(subject) }
}

async function describeInterpretation(
  ctx: Context,
  { subject, isCarried, tookFor }: Extract<SubjectMatch, { subject: unknown }>,
) {
  const id = toSubjectId(subject)
  if (!id || !(isCarried || tookFor)) return null
  const title = await loadReferenceTitle(ctx, id)
  if (isCarried) return `This is still about ${subject.job ? 'the job of ' : ''}${title}.`
  return tookFor?.startsWith('the only ')
    ? `This is about ${title}, ${tookFor}.`
    : `${quoteVerbatim(tookFor ?? '')} was read as ${title}.`
}

export async function askBrok(
  ctx: Context,
  project: Project,
  turn: AskInput,
  now = new Date(),
): Promise<QuestionAnswer> {
  const text = turn.question.trim()
  if (text === '') throw badInput('The question is empty.')
  if (text.length > MAX_QUESTION_LENGTH)
    throw badInput(
      `A question has at most ${MAX_QUESTION_LENGTH} characters. This one has ${formatCount(text.length)}.`,
    )
  if (Math.abs(turn.utcOffsetMinutes ?? 0) > 14 * 60) throw badInput('utcOffsetMinutes must be from -840 to 840.')

  const id = `project:${project.id}`
  const [names, lastSubject] = await Promise.all([
    loadProjectNames(ctx, project, text),
    turn.about ? findSubjectById(ctx, project, turn.about) : null,
  ])
  const question = await parseQuestion(text, names, now, turn.utcOffsetMinutes ?? 0)
  if (question.features.has('brief') && !question.features.has('named') && !question.features.has('stranger')) {
    const kind = (Object.keys(BRIEF_KINDS) as BriefKind[]).find((each) =>
      question.words.some((word) => word.startsWith(each.toLowerCase().slice(0, 6))),
    )
    return createBrief(ctx, project, kind ?? 'DAILY', question.window, now)
  }
  const match = matchQuestion(question, turn)
  const search = { ctx, project, question, things: names.things }
  const isOfAll = question.features.has('all')
  if (!match.intent) {
    const last = isOfAll ? null : lastSubject
    const found = await findSubject({
      ...search,
      last,
      intent: { takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'] },
    })
    return declineQuestion(project, question, match, 'subject' in found ? found.subject : (last ?? {}))
  }
  const name = match.intent

  // An item's number means nothing without its agent.
  const isOfItem = question.features.has('item') && !question.features.has('lastJob')
  const intent: Intent = isOfItem ? { ...INTENTS[name], needsArtifact: true } : INTENTS[name]
  const dropsLast = isOfAll && !intent.needsArtifact
  const last = dropsLast ? null : lastSubject
  const isLost =
    turn.about &&
    !dropsLast &&
    !last &&
    turn.about !== id &&
    !question.features.has('named') &&
    !intent.ignoresLastTurn &&
    intent.takes.length > 0
  const found: SubjectMatch = isLost
    ? { unknown: turn.about as string }
    : await findSubject({ ...search, intent, last })
  if ('unknown' in found) {
    const headline = found.because ?? `Nothing in ${project.name} is called ${quoteVerbatim(found.unknown)}.`
    return unknownAnswer(
      name,
      headline,
      unknownStatement('Brok looks among the agents, prompts, datasets, profiles and providers that you can see.', id),
    )
  }
  if ('choices' in found) {
    const choices = found.choices.slice(0, MAX_CHOICES)
    const titles = await Promise.all(choices.map((choice) => loadReferenceTitle(ctx, choice)))
    const rest = found.choices.length - choices.length
    const step = unknownStatement(
      `It could be ${formatList([...titles, ...(rest > 0 ? [`${formatCount(rest)} more`] : [])], 'or')}.`,
      ...choices,
    )
    return unknownAnswer(
      name,
      `Which ${found.noun} do you mean?`,
      step,
      choices.map((about) => ({ question: text, about })),
    )
  }
  const asked: QuestionContext = { ...found.subject, ctx, project, question, now }
  const [{ reply, leftOut }, reading] = await Promise.all([
    answerWithQualifiers(name, asked),
    describeInterpretation(ctx, found),
  ])
  return toQuestionAnswer(name, reply, found.subject, [reading, leftOut].filter(Boolean).join(' ') || null)
}
