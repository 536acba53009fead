// From a question to its answer. Where the question is not understood, the answer says so.
import { badInput } from '@broks-forge/sdk/errors'
import { count, listed } from '@broks-forge/sdk/format'
import type { Project } from '../../generated/prisma/client.ts'
import { quoted, unknown, type FollowUp } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import { titleOf } from '../record/references.ts'
import { answerOf, followUp, type Answer } from './answer.ts'
import { BRIEF_KINDS, briefOf, type BriefKind } from './briefs/briefs.ts'
import { findSubject, type Found } from './find-subject.ts'
import type { Asked, Intent, Reply, Subject } from './intent.ts'
import { INTENTS } from './intents.ts'
import { isElliptical, readQuestion, type Question } from './language/read-question.ts'
import { matchIntent, type Match } from './match.ts'
import { replyInFull } from './particulars.ts'
import { namesIn } from './project-names.ts'
import { QUESTIONS } from './questions.ts'
import { idOfSubject, openSubject } from './subject.ts'

export const MAX_QUESTION_LENGTH = 500
const MOST_CHOICES = 8
const MOST_NEAREST = 3

export interface Turn {
  question: string
  /** What the last answer was about, and its intent. */
  about?: string | null | undefined
  lastIntent?: Answer['intent'] | null | undefined
  utcOffsetMinutes?: number | null | undefined
}

const OFFERS = (['SYSTEM_STATE', 'RISK_RANKING', 'PERIOD_SUMMARY', 'NEXT_WORK'] as const).flatMap((name) =>
  followUp(name, {}),
)

function refusal(
  intent: Answer['intent'],
  headline: string,
  step: Reply['steps'][number],
  followUps: FollowUp[] = OFFERS,
): Answer {
  return { ...answerOf(intent, { state: 'UNKNOWN', headline, steps: [step], next: [] }, {}), followUps }
}

function matchOf(question: Question, { lastIntent }: Turn): Match {
  const last = lastIntent === 'UNKNOWN' || lastIntent === 'BRIEF' ? null : lastIntent
  return last && isElliptical(question) ? { intent: last } : matchIntent(question)
}

/** The nearest questions are offered of the subject that was named or carried over. */
function declined(
  project: Project,
  question: Question,
  match: Exclude<Match, { intent: string }>,
  subject: Subject,
): Answer {
  const nearest = match.nearest
    .flatMap((name) =>
      // With no subject, such a question asks back for one.
      idOfSubject(subject) ? followUp(name, subject) : { question: QUESTIONS[name]('it'), about: null },
    )
    .slice(0, MOST_NEAREST)
  const [stranger] = question.strangers
  const headline = [
    nearest.length > 0 ? 'Brok is not sure what that asks.' : 'That is not a question that the record can answer.',
    stranger && `Nothing in ${project.name} is called ${quoted(stranger)}.`,
  ]
  const step = unknown(
    nearest.length > 0 && match.unread.length > 0
      ? `No question that it can answer takes in ${listed(match.unread.map(quoted))} along with the rest.`
      : 'Brok answers from the record of this project: its agents, prompts, datasets, evaluations and decisions. It changes nothing.',
    `project:${project.id}`,
  )
  const offers = nearest.length > 0 ? nearest : OFFERS
  return { ...refusal('UNKNOWN', headline.filter(Boolean).join(' '), step, offers), about: idOfSubject(subject) }
}

async function understood(ctx: Context, { subject, isCarried, tookFor }: Extract<Found, { subject: unknown }>) {
  const id = idOfSubject(subject)
  if (!id || !(isCarried || tookFor)) return null
  const title = await titleOf(ctx, id)
  if (isCarried) return `This is still about ${subject.job ? 'the job of ' : ''}${title}.`
  return tookFor?.startsWith('the only ')
    ? `This is about ${title}, ${tookFor}.`
    : `${quoted(tookFor ?? '')} was read as ${title}.`
}

export async function ask(ctx: Context, project: Project, turn: Turn, now = new Date()): Promise<Answer> {
  const text = turn.question.trim()
  if (text === '') throw badInput('The question is empty.')
  if (text.length > MAX_QUESTION_LENGTH)
    throw badInput(`A question has at most ${MAX_QUESTION_LENGTH} characters. This one has ${count(text.length)}.`)
  if (Math.abs(turn.utcOffsetMinutes ?? 0) > 14 * 60) throw badInput('utcOffsetMinutes must be from -840 to 840.')

  const id = `project:${project.id}`
  const [names, lastSubject] = await Promise.all([
    namesIn(ctx, project, text),
    turn.about ? openSubject(ctx, project, turn.about) : null,
  ])
  const question = await readQuestion(text, names, now, turn.utcOffsetMinutes ?? 0)
  if (question.features.has('brief') && !question.features.has('named') && !question.features.has('stranger')) {
    const kind = (Object.keys(BRIEF_KINDS) as BriefKind[]).find((each) =>
      question.words.some((word) => word.startsWith(each.toLowerCase().slice(0, 6))),
    )
    return briefOf(ctx, project, kind ?? 'DAILY', question.window, now)
  }
  const match = matchOf(question, turn)
  const search = { ctx, project, question, things: names.things }
  const isOfAll = question.features.has('all')
  if (!match.intent) {
    const last = isOfAll ? null : lastSubject
    const found = await findSubject({
      ...search,
      last,
      intent: { takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'] },
    })
    return declined(project, question, match, 'subject' in found ? found.subject : (last ?? {}))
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
  const found: Found = isLost ? { unknown: turn.about as string } : await findSubject({ ...search, intent, last })
  if ('unknown' in found) {
    const headline = found.because ?? `Nothing in ${project.name} is called ${quoted(found.unknown)}.`
    return refusal(
      name,
      headline,
      unknown('Brok looks among the agents, prompts, datasets, profiles and providers that you can see.', id),
    )
  }
  if ('choices' in found) {
    const choices = found.choices.slice(0, MOST_CHOICES)
    const titles = await Promise.all(choices.map((choice) => titleOf(ctx, choice)))
    const rest = found.choices.length - choices.length
    const step = unknown(
      `It could be ${listed([...titles, ...(rest > 0 ? [`${count(rest)} more`] : [])], 'or')}.`,
      ...choices,
    )
    return refusal(
      name,
      `Which ${found.noun} do you mean?`,
      step,
      choices.map((about) => ({ question: text, about })),
    )
  }
  const asked: Asked = { ...found.subject, ctx, project, question, now }
  const [{ reply, leftOut }, reading] = await Promise.all([replyInFull(name, asked), understood(ctx, found)])
  return answerOf(name, reply, found.subject, [reading, leftOut].filter(Boolean).join(' ') || null)
}
