import { explainAmount } from '../explanations/amount-change.ts'
import type { Intent } from '../intent.ts'

export const costChange: Intent = {
  cues: [
    [6.2, 'cost', 'change'],
    [6.2, 'cost', 'where'],
    [5.6, 'cost', 'named'],
    [5.6, 'cost', 'window'],
    [7, 'cost', 'why'],
    [5.1, 'cost', 'all', '!next'],
    [5.1, 'cost', 'it', '!next'],
    [5.1, 'cost', 'version'],
    [5.1, 'cost', 'howMany'],
    [5.1, 'cost', 'evaluation'],
    [5.1, 'cost', 'up'],
    [5.1, 'cost', 'down'],
    [5.1, 'cost', 'more'],
  ],
  allows: ['aProvider', 'before', 'up', 'down', 'more', 'less', 'howMany', 'happen', 'howTo', 'better', 'evaluation'],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  narrowsTo: ['item'],
  answer: (asked) =>
    explainAmount(asked, asked.question.words.some((word) => word.startsWith('token')) ? 'TOKENS' : 'COST'),
}
