import type { Statement } from '../../diagnosis/statements.ts'
import { byGravity } from '../../record/vocabulary.ts'
import type { Reply } from '../intent.ts'

const once = <Value>(values: Value[], keyOf: (value: Value) => string) => [
  ...new Map(values.map((value) => [keyOf(value), value])).values(),
]

const textOf = ({ text }: { text: string }) => text

/** Takes the worst state that was measured. That reply's headline follows the first reply's. */
export function joined(replies: Reply[], projectId: string): Reply {
  const lead = replies[0] as Reply
  const gravest = replies.filter(({ state }) => state !== 'UNKNOWN').sort(byGravity)[0] ?? lead
  const heading = ({ headline, state }: Reply): Statement => ({
    text: headline,
    basis: state === 'UNKNOWN' ? 'UNKNOWN' : 'DERIVED',
    references: [projectId],
  })
  // If the brief's own subject is unmeasured, other healthy parts do not make it healthy.
  const isUnmeasured = lead.state === 'UNKNOWN' && gravest.state === 'HEALTHY'
  return {
    state: isUnmeasured ? 'UNKNOWN' : gravest.state,
    headline: gravest === lead || isUnmeasured ? lead.headline : `${lead.headline} ${gravest.headline}`,
    steps: once(
      replies.flatMap((reply) => (reply === lead ? reply.steps : [heading(reply), ...reply.steps])),
      textOf,
    ),
    impact: once(
      replies.flatMap(({ impact = [] }) => impact),
      textOf,
    ),
    actions: once(
      replies.flatMap(({ actions = [] }) => actions),
      textOf,
    ),
    confidence: lead.confidence,
    about: lead.about,
    next: lead.next,
  }
}
