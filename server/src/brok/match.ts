import type { Cue } from './intent.ts'
import { INTENTS } from './intents.ts'
import type { Feature, Question } from './language/read-question.ts'
import { isOutOfScope } from './language/scope.ts'
import type { IntentName } from './questions.ts'

const holds = ([, ...wanted]: Cue, features: ReadonlySet<Feature>) =>
  wanted.every((feature) => features.has(feature.replace('!', '') as Feature) !== feature.startsWith('!'))

/** The intent with the heaviest cue that holds. Its lighter ones break a tie. */
export function matchIntent(question: Question) {
  const scores = (Object.keys(INTENTS) as IntentName[]).flatMap((name) => {
    const weights = INTENTS[name].cues.filter((cue) => holds(cue, question.features)).map(([weight]) => weight)
    return weights.length > 0 ? { name, score: Math.max(...weights) + weights.length / 1000 } : []
  })
  const [best] = scores.sort((a, b) => b.score - a.score)
  return best && (INTENTS[best.name].isOfTopic || !isOutOfScope(question, best.score)) ? best.name : undefined
}
