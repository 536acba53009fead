import type { Cue } from './intent.ts'
import { INTENTS } from './intents.ts'
import type { Feature } from './language/read-question.ts'
import type { IntentName } from './questions.ts'

const holds = ([, ...wanted]: Cue, features: ReadonlySet<Feature>) =>
  wanted.every((feature) => features.has(feature.replace('!', '') as Feature) !== feature.startsWith('!'))

/** The intent with the heaviest cue that holds. Its lighter ones break a tie. Null if no cue holds. */
export function matchIntent(features: ReadonlySet<Feature>) {
  const scores = (Object.keys(INTENTS) as IntentName[]).flatMap((name) => {
    const weights = INTENTS[name].cues.filter((cue) => holds(cue, features)).map(([weight]) => weight)
    return weights.length > 0 ? { name, score: Math.max(...weights) + weights.length / 100 } : []
  })
  return scores.sort((a, b) => b.score - a.score)[0] ?? null
}
