// From a question to its answer. Where the question is not understood, the answer says so.
import { badInput } from '@broks-forge/sdk/errors'
import { formatCount, formatList } from '@broks-forge/sdk/format'
import type { Project } from '../../generated/prisma/client.ts'
import { quote, sayUnknown, type FollowUp, type Statement } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import { loadReferenceTitle } from '../record/references.ts'
import { toQuestionAnswer, createFollowUp, type QuestionAnswer } from './answer.ts'
import { BRIEF_KINDS, createBrief, type BriefKind } from './briefs/briefs.ts'
import { findSubject, type SubjectMatch, type FoundSubject } from './scope/find-subject.ts'
import { replyUnknown, type QuestionContext, type Intent, type QuestionSubject, type SubjectNoun } from './intent.ts'
import { INTENTS } from './intents.ts'
import { isFollowUpFragment, parseQuestion, type ParsedQuestion } from './language/parse-question.ts'
import { matchIntent, type IntentMatch, type NoMatch } from './match-intent.ts'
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

function unknownAnswer(intent: QuestionAnswer['intent'], headline: string, why: Statement, followUps: FollowUp[]) {
  return { ...toQuestionAnswer(intent, replyUnknown(headline, why), {}), followUps }
}

function matchQuestion(question: ParsedQuestion, { lastIntent }: AskInput): IntentMatch {
  const last = lastIntent === 'UNKNOWN' || lastIntent === 'BRIEF' ? null : lastIntent
  return last && isFollowUpFragment(question) ? { intent: last } : matchIntent(question)
}

/** The nearest questions are offered of the subject that was named or carried over. */
function declineQuestion(project: Project, question: ParsedQuestion, match: NoMatch, subject: QuestionSubject) {
  const nearest = match.nearest
    .flatMap((name) =>
      // With no subject, such a question asks back for one.
      toSubjectId(subject) ? createFollowUp(name, subject) : { question: INTENT_QUESTIONS[name]('it'), about: null },
    )
    .slice(0, MAX_SUGGESTIONS)
  const [stranger] = question.strangers
  const headline = [
    nearest.length > 0 ? 'Brok is not sure what that asks.' : 'That is not a question that the record can answer.',
    stranger && `Nothing in ${project.name} is called ${quote(stranger)}.`,
  ]
  const step = sayUnknown(
    nearest.length > 0 && match.unread.length > 0
      ? `No question that it can answer takes in ${formatList(match.unread.map(quote))} along with the rest.`
      : 'Brok answers from the record of this project: its agents, prompts, datasets, evaluations and decisions. It changes nothing.',
    `project:${project.id}`,
  )
  const offers = nearest.length > 0 ? nearest : DEFAULT_FOLLOW_UPS
  return { ...unknownAnswer('UNKNOWN', headline.filter(Boolean).join(' '), step, offers), about: toSubjectId(subject) }
}

async function describeInterpretation(ctx: Context, { subject, isCarried, tookFor }: FoundSubject) {
  const id = toSubjectId(subject)
  if (!id || !(isCarried || tookFor)) return null
  const title = await loadReferenceTitle(ctx, id)
  if (isCarried) return `This is still about ${subject.job ? 'the job of ' : ''}${title}.`
  return tookFor?.startsWith('the only ')
    ? `This is about ${title}, ${tookFor}.`
    : `${quote(tookFor ?? '')} was read as ${title}.`
}

export async function askBrok(ctx: Context, project: Project, turn: AskInput, now = new Date()) {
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
    const takes: SubjectNoun[] = ['agent', 'prompt', 'dataset', 'profile', 'provider']
    const found = await findSubject({ ...search, last, intent: { takes } })
    return declineQuestion(project, question, match, 'subject' in found ? found.subject : (last ?? {}))
  }
  const name = match.intent

  // An item's number means nothing without its agent.
  const isOfItem = question.features.has('item') && !question.features.has('lastJob')
  const intent: Intent = isOfItem ? { ...INTENTS[name], needsArtifact: true } : INTENTS[name]
  const dropsLast = isOfAll && !intent.needsArtifact
  const last = dropsLast ? null : lastSubject
  const needsLast = !dropsLast && !question.features.has('named') && !intent.ignoresLastTurn && intent.takes.length > 0
  const lostId = needsLast && !last && turn.about !== id && turn.about
  const found: SubjectMatch = lostId ? { unknown: lostId } : await findSubject({ ...search, intent, last })
  if ('unknown' in found) {
    const headline = found.because ?? `Nothing in ${project.name} is called ${quote(found.unknown)}.`
    const why = 'Brok looks among the agents, prompts, datasets, profiles and providers that you can see.'
    return unknownAnswer(name, headline, sayUnknown(why, id), DEFAULT_FOLLOW_UPS)
  }
  if ('choices' in found) {
    const choices = found.choices.slice(0, MAX_CHOICES)
    const titles = await Promise.all(choices.map((choice) => loadReferenceTitle(ctx, choice)))
    const rest = found.choices.length - choices.length
    const listed = formatList([...titles, ...(rest > 0 ? [`${formatCount(rest)} more`] : [])], 'or')
    const offers = choices.map((about) => ({ question: text, about }))
    return unknownAnswer(
      name,
      `Which ${found.noun} do you mean?`,
      sayUnknown(`It could be ${listed}.`, ...choices),
      offers,
    )
  }
  const asked: QuestionContext = { ...found.subject, ctx, project, question, now }
  const [{ reply, leftOut }, reading] = await Promise.all([
    answerWithQualifiers(name, asked),
    describeInterpretation(ctx, found),
  ])
  return toQuestionAnswer(name, reply, found.subject, [reading, leftOut].filter(Boolean).join(' ') || null)
}
