// Brok never answers about something else instead: what a question names is answered, refused, or said to be left out.
import { listed } from '@broks-forge/sdk/format'
import { quoted, unknown } from '../diagnosis/statements.ts'
import { explainFault } from './fault.ts'
import type { Asked, Intent, Reply } from './intent.ts'
import { INTENTS, replyTo } from './intents.ts'
import { explainItem } from './item.ts'
import { newestJob, scopeId } from './jobs-in-scope.ts'
import { FAULTS } from './language/faults.ts'
import { isBorneOut, itemsIn, type Particular, type Particulars } from './language/particulars.ts'
import { stemsOf } from './language/words.ts'
import { explainMetric } from './metric.ts'
import type { IntentName } from './questions.ts'

/** Ignoring one of these qualifiers would answer another question. A `fault` may be only the reason for asking. */
const REFUSALS = {
  place: 'Name a job by its id, by a version that it ran, or as the last one.',
  topic: "Brok counts over whole jobs. A job's page can search its runs, and a comparison can slice them by a column.",
  item: 'Brok can tell why one item failed, and how it did in other jobs.',
  metric: 'Brok can tell how a job did on one metric, and which runs failed it.',
}

const refusal = (name: IntentName, asked: Asked, particular: keyof typeof REFUSALS): Reply => ({
  state: 'UNKNOWN',
  headline: `Brok cannot narrow that question to ${quoted(asked.question.particulars[particular] ?? '')}.`,
  steps: [unknown(REFUSALS[particular], scopeId(asked))],
  next: [name, 'EVALUATION_EXPLAIN'],
})

const narrows = ({ narrowsTo = [] }: Intent, particular: Particular) => narrowsTo.some((each) => each === particular)

export function unanswerable(intent: Intent, particulars: Particulars) {
  if (intent.isOfTopic) return undefined
  if (particulars.item && itemsIn(particulars.item).length > 1) return 'item'
  return (Object.keys(REFUSALS) as (keyof typeof REFUSALS)[]).find(
    (each) => particulars[each] && !narrows(intent, each),
  )
}

/** Gives the qualifier that the reply is about, if there is one. */
async function narrowed(name: IntentName, asked: Asked): Promise<[Reply, Particular?]> {
  const [intent, { particulars, features }] = [INTENTS[name], asked.question]
  const refused = unanswerable(intent, particulars)
  if (refused) return [refusal(name, asked, refused), refused]
  const item = particulars.item ? itemsIn(particulars.item)[0] : asked.item
  const job = asked.job ?? (features.has('lastJob') && narrows(intent, 'item') ? await newestJob(asked) : undefined)
  const scoped = { ...asked, job }
  if (item !== undefined && narrows(intent, 'item')) return [await explainItem(scoped, item), 'item']
  if (particulars.metric && narrows(intent, 'metric'))
    return [await explainMetric(scoped, particulars.metric), 'metric']
  if (particulars.fault && narrows(intent, 'fault')) return [await explainFault(scoped, particulars.fault), 'fault']
  return [await replyTo(name, scoped)]
}

/** `leftOut` is a sentence on what the question holds and the reply does not go into. */
export async function replyInFull(name: IntentName, asked: Asked) {
  const [reply, answered] = await narrowed(name, asked)
  const [intent, { particulars, figures }] = [INTENTS[name], asked.question]
  if (intent.isOfTopic || reply.state === 'UNKNOWN') return { reply, leftOut: null }

  const said = new Set(stemsOf([reply.headline, ...reply.steps.map(({ text }) => text)].join(' ')))
  // Advice has no figures of its own to set against the question's.
  const unborne = figures.filter((figure) => !isBorneOut(figure, reply.headline))
  const doubted = narrows(intent, 'item') ? unborne.map(quoted) : []
  const unsaid = [
    ...(doubted.length > 0 ? [] : unborne),
    answered !== 'fault' && particulars.fault && FAULTS[particulars.fault].noun,
  ].flatMap((words) => (words && !stemsOf(words).every((stem) => said.has(stem)) ? quoted(words) : []))
  const doubt = doubted.length > 0 ? ` The question's ${listed(doubted)} is not among these figures.` : ''
  return {
    reply: { ...reply, headline: reply.headline + doubt },
    leftOut: unsaid.length > 0 ? `Brok passed over ${listed(unsaid)} in the question.` : null,
  }
}
