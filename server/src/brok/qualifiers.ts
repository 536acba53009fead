// Brok never answers about something else instead: what a question names is answered, refused, or said to be left out.
import { formatList } from '@broks-forge/sdk/format'
import { quote, sayUnknown } from '../diagnosis/statements.ts'
import { explainFault } from './explanations/fault.ts'
import { replyUnknown, type QuestionContext, type Intent, type IntentReply } from './intent.ts'
import { INTENTS, answerIntent } from './intents.ts'
import { explainItem } from './explanations/item.ts'
import { findNewestJob, scopeId } from './scope/jobs-in-scope.ts'
import { QUESTION_FAULTS } from './language/faults.ts'
import { isFigureInHeadline, parseItemNumbers, type Qualifier, type Qualifiers } from './language/qualifiers.ts'
import { stemWords } from './language/words.ts'
import { explainMetric } from './explanations/metric.ts'
import type { IntentName } from './questions.ts'

/** Ignoring one of these qualifiers would answer another question. A `fault` may be only the reason for asking. */
const REFUSALS = {
  place: 'Name a job by its id, by a version that it ran, or as the last one.',
  topic: "Brok counts over whole jobs. A job's page can search its runs, and a comparison can slice them by a column.",
  item: 'Brok can tell why one item failed, and how it did in other jobs.',
  metric: 'Brok can tell how a job did on one metric, and which runs failed it.',
}

const narrows = ({ narrowsTo = [] }: Intent, particular: Qualifier) => narrowsTo.some((each) => each === particular)

function findUnsupportedQualifier(intent: Intent, particulars: Qualifiers) {
  if (intent.isOfTopic) return undefined
  if (particulars.item && parseItemNumbers(particulars.item).length > 1) return 'item'
  return (Object.keys(REFUSALS) as (keyof typeof REFUSALS)[]).find(
    (each) => particulars[each] && !narrows(intent, each),
  )
}

/** Gives the qualifier that the reply is about, if there is one. */
async function answerNarrowed(name: IntentName, asked: QuestionContext): Promise<[IntentReply, Qualifier?]> {
  const [intent, { particulars, features }] = [INTENTS[name], asked.question]
  const refused = findUnsupportedQualifier(intent, particulars)
  if (refused) {
    const headline = `Brok cannot narrow that question to ${quote(particulars[refused] ?? '')}.`
    return [replyUnknown(headline, sayUnknown(REFUSALS[refused], scopeId(asked)), name, 'EVALUATION_EXPLAIN'), refused]
  }
  const item = particulars.item ? parseItemNumbers(particulars.item)[0] : asked.item
  const job = asked.job ?? (features.has('lastJob') && narrows(intent, 'item') ? await findNewestJob(asked) : undefined)
  const scoped = { ...asked, job }
  if (item !== undefined && narrows(intent, 'item')) return [await explainItem(scoped, item), 'item']
  if (particulars.metric && narrows(intent, 'metric'))
    return [await explainMetric(scoped, particulars.metric), 'metric']
  if (particulars.fault && narrows(intent, 'fault')) return [await explainFault(scoped, particulars.fault), 'fault']
  return [await answerIntent(name, scoped)]
}

/** `leftOut` is a sentence on what the question holds and the reply does not go into. */
export async function answerWithQualifiers(name: IntentName, asked: QuestionContext) {
  const [reply, answered] = await answerNarrowed(name, asked)
  const [intent, { particulars, figures }] = [INTENTS[name], asked.question]
  if (intent.isOfTopic || reply.state === 'UNKNOWN') return { reply, leftOut: null }

  const said = new Set(stemWords([reply.headline, ...reply.steps.map(({ text }) => text)].join(' ')))
  // Advice has no figures of its own to set against the question's.
  const unborne = figures.filter((figure) => !isFigureInHeadline(figure, reply.headline))
  const doubted = narrows(intent, 'item') ? unborne.map(quote) : []
  const unsaid = [
    ...(doubted.length > 0 ? [] : unborne),
    answered !== 'fault' && particulars.fault && QUESTION_FAULTS[particulars.fault].noun,
  ].flatMap((words) => (words && !stemWords(words).every((stem) => said.has(stem)) ? quote(words) : []))
  const doubt = doubted.length > 0 ? ` The question's ${formatList(doubted)} is not among these figures.` : ''
  return {
    reply: { ...reply, headline: reply.headline + doubt },
    leftOut: unsaid.length > 0 ? `Brok passed over ${formatList(unsaid)} in the question.` : null,
  }
}
