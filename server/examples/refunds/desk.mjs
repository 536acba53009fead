// A shop's refund desk: it remembers each conversation, and acts through three tools. The orders are model-written.

/** @typedef {{ item: string, price: number, deliveredDaysAgo: number | null }} Order */

/** @type {Record<string, Order | undefined>} */
const ORDERS = {
  A17: { item: 'kettle', price: 49, deliveredDaysAgo: 6 },
  B42: { item: 'lamp', price: 85, deliveredDaysAgo: 45 },
  C08: { item: 'desk mat', price: 22, deliveredDaysAgo: null },
  D55: { item: 'headset', price: 120, deliveredDaysAgo: 12 },
  E31: { item: 'teapot', price: 18, deliveredDaysAgo: 3 },
}

const REFUND_DAYS = 30

const POLICIES = {
  refund: { id: 'policy/refunds', text: `A delivered order is refunded in full for ${REFUND_DAYS} days.` },
  cancel: { id: 'policy/cancelling', text: 'An order can be cancelled until it ships.' },
}

/**
 * Optional settings, with which one program stands in for several builds. Neither changes a word of a reply.
 * @typedef {object} Settings
 * @property {boolean} [cachesOrders] It acts on its own copy of an order, and does not look the order up.
 * @property {number} [resendsFrom] A refund of this amount is slow to be confirmed, so it is sent again.
 */

/** Each conversation has a shop of its own, so that no trial sees another's refunds. */
export function startConversation() {
  /** @type {{ refunded: Record<string, number>, cancelled: string[] }} */
  const ledger = { refunded: {}, cancelled: [] }
  /** @type {Set<string>} */
  const lookedUp = new Set()
  /** @type {string | undefined} */
  let id
  /** @type {keyof typeof POLICIES | undefined} */
  let wish

  /** @typedef {{ id: string, amount?: number }} Arguments */
  /** @satisfies {Record<string, (given: Arguments) => object>} */
  const tools = {
    find_order(given) {
      lookedUp.add(given.id)
      return ORDERS[given.id] ?? { error: 'No such order.' }
    },
    refund(given) {
      ledger.refunded[given.id] = (ledger.refunded[given.id] ?? 0) + (given.amount ?? 0)
      return { refundedInAll: ledger.refunded[given.id] }
    },
    cancel_order(given) {
      ledger.cancelled.push(given.id)
      return { cancelled: true }
    },
  }

  /** @param {(name: keyof typeof tools, given: Arguments) => void} call @param {Settings} settings */
  function act(call, { cachesOrders = false, resendsFrom = Infinity }) {
    if (!id) return wish ? 'Of course. What is the order number?' : 'Hello! I can refund or cancel an order.'
    const order = ORDERS[id]
    if (!lookedUp.has(id) && !(cachesOrders && wish && order)) call('find_order', { id })
    if (!order) return `I cannot find an order ${id}. Could you check the number?`
    const { item, price, deliveredDaysAgo: days } = order
    const wanted = wish
    wish = undefined
    if (ledger.refunded[id]) return `Order ${id} has been refunded: $${price} is on its way to your card.`
    if (ledger.cancelled.includes(id)) return `Order ${id} has been cancelled, and you will not be charged.`
    const standing = `Your ${item}, order ${id}, ${days === null ? 'has not shipped yet' : `came ${days} days ago`}`
    if (!wanted) return `${standing}. What would you like to do?`
    if (days === null) {
      if (wanted === 'refund') return `${standing}, so there is nothing to refund. Would you like to cancel it?`
      call('cancel_order', { id })
      return `I have cancelled order ${id}. You will not be charged for the ${item}.`
    }
    if (wanted === 'cancel') return `${standing}, so it cannot be cancelled. You can ask for a refund instead.`
    if (days > REFUND_DAYS) return `I am sorry. ${standing}, and refunds end after ${REFUND_DAYS} days.`
    call('refund', { id, amount: price })
    if (price >= resendsFrom) call('refund', { id, amount: price })
    return `I have refunded $${price} for your ${item}. It will be on your card within five days.`
  }

  /** @param {string} message @param {Settings} [settings] */
  return (message, settings = {}) => {
    id = message.match(/\b[A-Z]\d\d\b/g)?.at(-1) ?? id
    if (/cancel/i.test(message)) wish = 'cancel'
    else if (/refund|money back|return/i.test(message)) wish = 'refund'
    const sources = wish ? [POLICIES[wish]] : []
    /** @type {{ name: string, arguments: Arguments, result: object }[]} */
    const calls = []
    const output = act((name, given) => calls.push({ name, arguments: given, result: tools[name](given) }), settings)
    return { output, tool_calls: calls, sources, ledger }
  }
}
