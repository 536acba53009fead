import type { Statement } from '../../diagnosis/statements.ts'
import { byWorstState } from '../../record/vocabulary.ts'
import type { IntentReply } from '../intent.ts'

const uniqueBy = <Value>(values: Value[], keyOf: (value: Value) => string) => [
  ...new Map(values.map((value) => [keyOf(value), value])).values(),
]

const byText = ({ text }: { text: string }) => text

/** Takes the worst state that was measured. That reply's headline follows the first reply's. */
export function mergeReplies(replies: IntentReply[], projectId: string): IntentReply {
  const lead = replies[0] as IntentReply
  const gravest = replies.filter(({ state }) => state !== 'UNKNOWN').sort(byWorstState)[0] ?? lead
  const heading = ({ headline, state }: IntentReply): Statement => ({
    text: headline,
    basis: state === 'UNKNOWN' ? 'UNKNOWN' : 'DERIVED',
    references: [projectId],
  })
  // If the brief's own subject is unmeasured, other healthy parts do not make it healthy.
  const isUnmeasured = lead.state === 'UNKNOWN' && gravest.state === 'HEALTHY'
  return {
    state: isUnmeasured ? 'UNKNOWN' : gravest.state,
    headline: gravest === lead || isUnmeasured ? lead.headline : `${lead.headline} ${gravest.headline}`,
    steps: uniqueBy(
      replies.flatMap((reply) => (reply === lead ? reply.steps : [heading(reply), ...reply.steps])),
      byText,
    ),
    impact: uniqueBy(
      replies.flatMap(({ impact = [] }) => impact),
      byText,
    ),
    actions: uniqueBy(
      replies.flatMap(({ actions = [] }) => actions),
      byText,
    ),
    confidence: lead.confidence,
    about: lead.about,
    next: lead.next,
  }
}
