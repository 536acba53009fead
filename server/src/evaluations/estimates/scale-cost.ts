// Carries a measured cost over to requests of another size.

/** What a mean run asks of one callee, by estimate. */
export interface RunSize {
  calls: number
  inputTokens: number
  /** Null where the prices are not known. */
  usd: number | null
}

const ALIKE_SHARE = 0.1
const ALIKE_TOKENS = 2
const MAX_RATIO_WITHOUT_PRICES = 2

export const areAlike = (before: RunSize, now: RunSize) =>
  Math.abs(now.calls - before.calls) <= ALIKE_SHARE * before.calls &&
  Math.abs(now.inputTokens - before.inputTokens) <= Math.max(ALIKE_TOKENS, ALIKE_SHARE * before.inputTokens)

/** The cost of a run now, from what one cost before. Null if the measurement says too little about it. */
export function scaleCost(measuredUsd: number, before: RunSize, now: RunSize) {
  const ratios = [now.inputTokens / before.inputTokens, now.calls / before.calls]
  const [least, most] = [Math.min(...ratios), Math.max(...ratios)]
  if (before.usd !== null && now.usd !== null)
    // The tokens are guessed, so taking their price off could leave less than nothing.
    return Math.max(measuredUsd + now.usd - before.usd, least < 1 ? measuredUsd * least : 0)
  // The agent adds tokens of its own, so its cost is not in proportion to what it is sent.
  return least >= 1 / MAX_RATIO_WITHOUT_PRICES && most <= MAX_RATIO_WITHOUT_PRICES ? measuredUsd * most : null
}
