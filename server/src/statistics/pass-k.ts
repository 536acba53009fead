// Unbiased estimates from n trials of each item: pass^k (Yao et al. 2024) and pass@k (Chen et al. 2021).

export interface ItemsByPasses {
  passes: number
  items: number
}

/** For each k from 1 to `trials`, the chance that k trials drawn without replacement are all among those counted. */
function chanceOfAll(groups: ItemsByPasses[], trials: number, count: (passes: number) => number) {
  const total = groups.reduce((sum, { items }) => sum + items, 0)
  if (total === 0) return null
  let weights = groups.map(({ items }) => items)
  return Array.from({ length: trials }, (_, drawn) => {
    weights = groups.map(
      ({ passes }, at) => ((weights[at] ?? 0) * Math.max(0, count(passes) - drawn)) / (trials - drawn),
    )
    return weights.reduce((sum, weight) => sum + weight) / total
  })
}

/** The chance that k trials of an item all pass. Null if there is no item. */
export const computePassHatK = (groups: ItemsByPasses[], trials: number) =>
  chanceOfAll(groups, trials, (passes) => passes)

/** The chance that at least one of k trials passes. */
export const computePassAtK = (groups: ItemsByPasses[], trials: number) =>
  chanceOfAll(groups, trials, (passes) => trials - passes)?.map((allFail) => 1 - allFail) ?? null

/** Among the items for which it is known whether every trial passed. */
export const computeEveryTrialRate = ({
  passedEveryTrial,
  settledItems,
}: Record<'passedEveryTrial' | 'settledItems', number>) => (settledItems ? passedEveryTrial / settledItems : null)
