// The checks of an item and of its turns, and what a dataset's version records of all its items' checks.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import { MAX_EXTRACTED_VALUES } from '@broks-forge/sdk/schema/agent'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import type { DatasetChecks } from '../datasets/items/item.ts'
import { MAX_CHECK_KEYS, MAX_CHECKS } from './check-limits.ts'
import { findValueName } from './extracted-value.ts'
import { findImportProblem, parseCheck, type ParsedCheck } from './parse-check.ts'
import { assignLabels } from './pin-metrics.ts'
import type { Scorer } from './scorer.ts'

const MAX_JUDGES = 50

export interface WrittenChecks {
  checks: Json[]
  turns: { checks: Json[] }[] | null
}

export type Check = ParsedCheck & {
  /** What its score is stored and summed under. */
  key: string
  /** From 1. */
  turn: number | undefined
  /** Its place in its list, from 1. */
  number: number
}

const checkError = ({ number, turn }: Pick<Check, 'number' | 'turn'>, problem: string) =>
  badInput(`Check ${number}${turn ? ` of turn ${turn}` : ''} ${problem}.`)

function parseList(written: Json[], turn?: number): Check[] {
  if (written.length > MAX_CHECKS)
    throw badInput(`${turn ? `Turn ${turn}` : 'An item'} may have at most ${MAX_CHECKS} checks.`)
  const checks = written.map((check, index) => {
    try {
      return parseCheck(check)
    } catch (error) {
      throw error instanceof ForgeError ? checkError({ number: index + 1, turn }, error.message) : error
    }
  })
  const labels = assignLabels(
    checks.map((check) =>
      'use' in check
        ? { given: check.use, fallback: check.use }
        : { given: check.label, fallback: `${check.metric.type} check` },
    ),
    turn ? `checks of turn ${turn}` : 'checks',
  )
  return checks.map((check, index) => ({
    ...check,
    key: `${labels[index]}${turn ? ` (turn ${turn})` : ''}`,
    turn,
    number: index + 1,
  }))
}

/** The turns' checks in order, and then the item's. An error is a sentence that names the check and its turn. */
export const parseChecks = ({ checks, turns }: WrittenChecks) => [
  ...(turns ?? []).flatMap((turn, index) => (turn.checks.length > 0 ? parseList(turn.checks, index + 1) : [])),
  ...parseList(checks),
]

/** What keeps a scorer from checking an item, as the rest of a sentence about the scorer. */
function findItemProblem({ needs = [], validateItem }: Scorer, lookUp: Lookup) {
  const missing = needs.find(({ name, optional }) => !optional && lookUp(name) === undefined)
  if (missing?.name === 'expected') return 'needs an expected value, and the item has none. Give the check a `value`'
  if (missing) return `needs "${missing.name}", and the item has none`
  const fault = validateItem?.(lookUp)
  return fault && `cannot check the item: ${fault}`
}

/** Takes each item's checks at import. */
export class ChecksCollector {
  readonly #keys = new Map<string, DatasetChecks['keys'][number]>()
  readonly #judges = new Map<string, DatasetChecks['judges'][number]>()
  readonly #variables = new Set<string>()
  readonly #values = new Map<string, string>()
  /** How many items name each label. */
  readonly #uses = new Map<string, number>()
  #items = 0

  /** Refuses a check that needs a value which its item lacks. `lookUp` is the item's, with its expected value. */
  add(checks: Check[], lookUp: Lookup) {
    if (checks.length > 0) this.#items++
    for (const label of new Set(checks.flatMap((check) => ('use' in check ? check.use : []))))
      this.#uses.set(label, (this.#uses.get(label) ?? 0) + 1)
    for (const check of checks) {
      const key = this.#addKey(check)
      if ('use' in check) continue
      const { metric, scorer } = check
      const problem = findImportProblem(metric) ?? findItemProblem(scorer, lookUp)
      if (problem) throw checkError(check, problem)
      if (!key.types.includes(metric.type)) key.types.push(metric.type)
      this.#addValue(check, findValueName(metric))
      for (const { name } of scorer.needs ?? []) this.#variables.add(name)
      if (!('provider' in metric)) continue
      key.provider ??= metric.provider
      this.#addJudge(check, metric)
    }
  }

  #addKey(check: Check) {
    const { key: label, turn } = check
    const use = 'use' in check ? check.use : undefined
    const known = this.#keys.get(label) ?? { label, ...(turn && { turn }), ...(use && { use }), types: [] }
    if (known.use !== use || known.turn !== turn) {
      const other = known.use === use ? "another turn's check" : known.use ? 'a `use`' : 'a check of its own'
      throw checkError(check, `would be counted under "${label}", as ${other} is. Give one of them another label`)
    }
    if (this.#keys.set(label, known).size > MAX_CHECK_KEYS) {
      throw checkError(
        check,
        `is over the limit of ${formatCount(MAX_CHECK_KEYS)} labels for a dataset's checks, in which each turn's count apart. Let items share labels`,
      )
    }
    return known
  }

  #addValue(check: Check, name: string | undefined) {
    if (name === undefined || this.#values.has(name)) return
    if (this.#values.set(name, check.key).size > MAX_EXTRACTED_VALUES)
      throw checkError(
        check,
        `reads "${name}", which is over the ${MAX_EXTRACTED_VALUES} values that an agent may extract`,
      )
  }

  #addJudge(check: Check, metric: Extract<Metric, { provider: string }>) {
    const { type, provider, model } = metric
    const judge = { type, provider, model, parameters: 'parameters' in metric ? metric.parameters : undefined }
    const id = JSON.stringify(judge)
    if (this.#judges.has(id)) return
    if (this.#judges.set(id, { label: check.key, ...judge }).size > MAX_JUDGES)
      throw checkError(check, `is over the limit of ${MAX_JUDGES} judges that differ in type, model or parameters`)
  }

  /** The labels that the items name with `use`, and then the rest of `inherited`, which have no item. */
  listUses(inherited: string[] = []) {
    const labels = new Set([...this.#uses.keys(), ...inherited.toSorted()])
    return [...labels].map((label) => ({ label, items: this.#uses.get(label) ?? 0 }))
  }

  /** For the version's content. Undefined if no item has a check. */
  finish(): DatasetChecks | undefined {
    if (this.#items === 0) return undefined
    const [keys, judges] = [[...this.#keys.values()], [...this.#judges.values()]]
    const values = [...this.#values].map(([name, label]) => ({ label, name }))
    return { items: this.#items, keys, judges, variables: [...this.#variables], ...(values.length > 0 && { values }) }
  }
}
