import { explainAmount } from '../amount-change.ts'
import type { Intent } from '../intent.ts'

export const costChange: Intent = {
  cues: [
    [7, 'cost', 'why'],
    [6.2, 'cost', 'change'],
    [6.2, 'cost', 'where'],
    [5.6, 'cost', 'named'],
    [5.6, 'cost', 'window'],
    [5.1, 'cost', '!stranger', '!next'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  narrowsTo: ['item'],
  answer: (asked) =>
    explainAmount(asked, asked.question.words.some((word) => word.startsWith('token')) ? 'TOKENS' : 'COST'),
}
