import { explainAmount } from '../explanations/amounts.ts'
import type { Intent } from '../intent.ts'
import type { QuestionFeature } from '../language/parse-question.ts'

const OF_AMOUNTS: QuestionFeature[] = ['aProvider', 'before', 'up', 'down', 'more', 'less', 'howMany', 'happen']

export const costChange: Intent = {
  cues: [
    [6.2, 'cost', ['change', 'where']],
    [5.6, 'cost', ['named', 'window']],
    [7, 'cost', 'why'],
    [5.1, 'cost', ['all', 'it'], '!next'],
    [5.1, 'cost', ['version', 'howMany', 'evaluation', 'up', 'down', 'more']],
  ],
  allows: [...OF_AMOUNTS, 'howTo', 'better', 'evaluation'],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  narrowsTo: ['item'],
  answer: (asked) =>
    explainAmount(asked, asked.question.words.some((word) => word.startsWith('token')) ? 'TOKENS' : 'COST'),
}

export const latencyChange: Intent = {
  cues: [
    [6.9, 'latency', 'why'],
    [6.1, 'latency', 'change'],
    [5.6, 'latency', ['named', 'window']],
    [4.4, 'latency', ['all', 'version', 'status', 'happen', 'up', 'down', 'more', 'loss', 'gain']],
    [4.4, 'latency', 'it', '!should'],
    [4.4, 'latency', 'less', 'past'],
  ],
  allows: [...OF_AMOUNTS, 'howTo', 'better', 'evaluation', 'howLong', 'worsened', 'improved'],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  narrowsTo: ['item', 'metric'],
  answer: (asked) => explainAmount(asked, 'LATENCY'),
}
