import { explainAmount } from '../amount-change.ts'
import type { Intent } from '../intent.ts'

export const latencyChange: Intent = {
  cues: [
    [6.9, 'latency', 'why'],
    [6.1, 'latency', 'change'],
    [5.6, 'latency', 'named'],
    [5.6, 'latency', 'window'],
    [4.4, 'latency', '!stranger'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  narrowsTo: ['item', 'metric'],
  answer: (asked) => explainAmount(asked, 'LATENCY'),
}
