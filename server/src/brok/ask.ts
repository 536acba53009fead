// From a question to its answer. Where the question is not understood, the answer says so.
import type { Project } from '../../generated/prisma/client.ts'
import { quoted, unknown, type FollowUp } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import { badInput } from '../platform/errors.ts'
import { count, listed } from '../platform/text.ts'
import { titleOf } from '../record/references.ts'
import { answerOf, followUp, type Answer } from './answer.ts'
import { BRIEF_KINDS, briefOf, type BriefKind } from './briefs/briefs.ts'
import { findSubject, type Found } from './find-subject.ts'
import type { Asked, Intent, Reply } from './intent.ts'
import { INTENTS } from './intents.ts'
import { isElliptical, readQuestion, type Question } from './language/read-question.ts'
import { matchIntent } from './match.ts'
import { replyInFull } from './particulars.ts'
import { namesIn } from './project-names.ts'
import type { IntentName } from './questions.ts'
import { idOfSubject, openSubject } from './subject.ts'

export const MAX_QUESTION_LENGTH = 500
const MOST_CHOICES = 8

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

function intentOf(question: Question, { lastIntent }: Turn): IntentName | undefined {
  const last = lastIntent === 'UNKNOWN' || lastIntent === 'BRIEF' ? null : lastIntent
  return last && isElliptical(question) ? last : matchIntent(question)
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
  const [names, last] = await Promise.all([
    namesIn(ctx, project, text),
    turn.about ? openSubject(ctx, project, turn.about) : null,
  ])
  const question = readQuestion(text, names, now, turn.utcOffsetMinutes ?? 0)
  if (question.features.has('brief') && !question.features.has('named') && !question.features.has('stranger')) {
    const kind = (Object.keys(BRIEF_KINDS) as BriefKind[]).find((each) =>
      question.words.some((word) => word.startsWith(each.toLowerCase().slice(0, 6))),
    )
    return briefOf(ctx, project, kind ?? 'DAILY', question.window, now)
  }
  const name = intentOf(question, turn)
  if (!name) {
    const scope =
      'Brok answers from the record of this project: its agents, prompts, datasets, evaluations and decisions.'
    const [stranger] = question.strangers
    const nameless = stranger ? ` Nothing in ${project.name} is called ${quoted(stranger)}.` : ''
    const refused = refusal(
      'UNKNOWN',
      `That is not a question that the record can answer.${nameless}`,
      unknown(scope, id),
    )
    return { ...refused, about: last && idOfSubject(last) }
  }

  // An item's number means nothing without its agent.
  const isOfItem = question.features.has('item') && !question.features.has('lastJob')
  const intent: Intent = isOfItem ? { ...INTENTS[name], needsArtifact: true } : INTENTS[name]
  const isLost =
    turn.about &&
    !last &&
    turn.about !== id &&
    !question.features.has('named') &&
    !intent.ignoresLastTurn &&
    intent.takes.length > 0
  const found: Found = isLost
    ? { unknown: turn.about as string }
    : await findSubject({ ctx, project, question, intent, things: names.things, last })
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
