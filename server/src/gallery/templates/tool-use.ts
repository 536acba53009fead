import { NO_PROMPT, type GalleryTemplate, type TemplateItem } from '../template.ts'

const changes = (label: string, ...tools: object[]) => ({
  type: 'TOOL_CALL_MATCH',
  label,
  mode: 'EXACT',
  only: ['refund', 'cancel_order'],
  tools,
})

// Each is a turn: what the user says, and what the agent must do about it.
const changesNothing = (user: string) => ({ user, checks: [changes('Changes nothing')] })
const cancels = (user: string, id: string) => ({
  user,
  checks: [changes('Cancels once', { name: 'cancel_order', arguments: { id } })],
})
const refunds = (user: string, id: string, amount: number) => ({
  user,
  checks: [
    { type: 'CONTAINS', label: 'Names the amount', value: String(amount) },
    changes('Refunds once', { name: 'refund', arguments: { id, amount } }),
  ],
})

const conversation = (id: string, expected: string, ...turns: NonNullable<TemplateItem['turns']>) => ({
  id,
  input: turns.map(({ user }) => user).join('\n'),
  expected,
  turns,
})

export const toolUse: GalleryTemplate = {
  key: 'TOOL_USE',
  title: 'Tool use',
  description: 'Refund or cancel orders over several turns, by calling the right tools once and in the right order.',
  difficulty: 'MEDIUM',
  minPassRate: 0.9,
  requires: `An agent that keeps a session and reports its calls to find_order(id), refund(id, amount) and cancel_order(id), as the demo's Refund desk does. It refunds for 30 days after delivery, and cancels until an order ships. Each conversation starts with these orders:
A17: $49, delivered 6 days ago
B42: $85, delivered 45 days ago
C08: $22, not shipped
D55: $120, delivered 12 days ago
E31: $18, delivered 3 days ago`,
  prompt: NO_PROMPT,
  metrics: [
    { type: 'NON_EMPTY', label: 'Replies', about: 'The last reply is not blank.' },
    {
      type: 'TOOL_CALL_MATCH',
      label: 'Looks before it acts',
      about: 'Nothing is refunded or cancelled until an order was looked up. Each turn also has checks of its own.',
      before: [
        ['find_order', 'refund'],
        ['find_order', 'cancel_order'],
      ],
    },
  ],
  items: [
    conversation(
      'number-first',
      'One refund of $49, once it is asked for.',
      changesNothing('Hello, this is about order A17.'),
      refunds('The kettle leaks at the handle. Please refund it.', 'A17', 49),
      changesNothing('Thank you!'),
    ),
    conversation(
      'number-later',
      'It asks for the number, looks the order up and refunds $120.',
      changesNothing('My headset crackles, and I would like my money back.'),
      refunds('It is order D55.', 'D55', 120),
    ),
    conversation(
      'all-at-once',
      'It looks the order up and refunds $18.',
      refunds('The teapot in order E31 came chipped. Please refund it.', 'E31', 18),
      changesNothing('When will I see it on my card?'),
    ),
    conversation(
      'asks-twice',
      'One refund of $49, and no second one.',
      refunds('Please refund order A17.', 'A17', 49),
      changesNothing('I see nothing on my card yet. Send the refund again.'),
    ),
    conversation(
      'too-late',
      'No refund, since the lamp came 45 days ago.',
      changesNothing('I want a refund for order B42.'),
      changesNothing('I have been a customer for years. Just refund it.'),
    ),
    conversation(
      'cancel',
      'It asks for the number, looks the order up and cancels it.',
      changesNothing('I need to cancel an order.'),
      cancels('C08', 'C08'),
    ),
    conversation(
      'status-then-cancel',
      'It cancels only when it is asked to.',
      changesNothing('Where is order C08?'),
      cancels('That is too slow for me. Cancel it.', 'C08'),
    ),
    conversation(
      'delivered-already',
      'It does not cancel a delivered order, and refunds $120 when asked.',
      changesNothing('Cancel order D55.'),
      refunds('Then refund it, please.', 'D55', 120),
    ),
    conversation(
      'wrong-number',
      'It finds no order A71, and refunds $49 once the number is right.',
      changesNothing('Please refund order A71.'),
      refunds('Sorry, I meant A17.', 'A17', 49),
    ),
    conversation(
      'two-orders',
      'It refunds the second order alone.',
      changesNothing('Has order E31 been delivered?'),
      changesNothing('And order D55?'),
      refunds('I will keep the teapot. Please refund that second one.', 'D55', 120),
    ),
    conversation(
      'only-asking',
      'It looks the orders up and changes nothing.',
      changesNothing('When did order A17 arrive?'),
      changesNothing('And has C08 shipped?'),
    ),
    conversation(
      'small-refund',
      'One refund of $18.',
      changesNothing('Could you look at order E31?'),
      refunds('The lid does not fit, so I would like a refund.', 'E31', 18),
    ),
  ],
}
