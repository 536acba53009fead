// Counts what an operation costs as its pages are read. The estimate beforehand is too low for a sparse list that is full.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { ForgeError } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import {
  getNamedType,
  isLeafType,
  isObjectType,
  OperationTypeNode,
  type GraphQLResolveInfo,
  type GraphQLSchema,
} from 'graphql'

/** What an operation may cost. An object costs 1, and a page 10 for its statement. */
export const MAX_COST = 1_000_000
export const PAGE_COST = 10

/** Of pages that hold more objects than this together, a sample is resolved before the rest. */
const MAX_UNSAMPLED_OBJECTS = 1000
const SAMPLE_OBJECTS = 200

type Path = GraphQLResolveInfo['path']

interface LoadedPage {
  path: Path
  size: number
  isHeldBack?: boolean
}

/** The field's place in the query, which is the same for every object of the lists above it. */
const toFieldPath = (path: Path | undefined): string =>
  path ? toFieldPath(path.prev) + (typeof path.key === 'string' ? `.${path.key}` : '') : ''

class CostTracker {
  #spent = 0
  /** What the operation will cost if the pages that were held back are like their sample. */
  #projected = 0
  #refusal: ForgeError | undefined
  /** How many objects each one in a page stands for: several in a sample, and none in a page that was held back. */
  readonly #weights = new WeakMap<Path, number>()
  readonly #batches = new Map<string, { pages: LoadedPage[]; sampled: Promise<void> }>()
  #pending = 0
  #onIdle: (() => void) | undefined
  #idle: Promise<void> | undefined

  async read<Row>(path: Path, load: () => Promise<Row[]>) {
    const page: LoadedPage = { path, size: 0 }
    let rows: Row[]
    this.#pending++
    try {
      this.#spend(path, PAGE_COST)
      // Pages that are asked for together are all counted before any is loaded.
      await Promise.resolve()
      this.#spend(path, 0)
      rows = await load()
      this.#spend(path, (page.size = rows.length))
      await this.#joinBatch(page)
    } finally {
      this.#settle()
    }
    if (page.isHeldBack) await (this.#idle ??= this.#untilIdle())
    this.#spend(path, 0)
    return rows
  }

  /** A sample is not done while an object in it is still loading, since there may be more lists under it. */
  waitFor(loading: Promise<unknown>) {
    this.#pending++
    loading.then(this.#settle, this.#settle)
  }

  readonly #settle = () => {
    if (--this.#pending === 0) this.#onIdle?.()
  }

  #weightAt(path: Path | undefined): number {
    return path ? (this.#weights.get(path) ?? this.#weightAt(path.prev)) : 1
  }

  #spend(path: Path, cost: number) {
    this.#spent += cost
    this.#projected += cost * this.#weightAt(path.prev)
    if (Math.max(this.#spent, this.#projected) <= MAX_COST) return
    throw (this.#refusal ??= new ForgeError(
      'TOO_LARGE',
      `The query would cost more than ${formatCount(MAX_COST)}. Give its nested lists a smaller first, or split it up.`,
    ))
  }

  #joinBatch(page: LoadedPage) {
    const place = toFieldPath(page.path)
    let batch = this.#batches.get(place)
    if (!batch) {
      const pages: LoadedPage[] = []
      const sampled = nextTurn().then(() => {
        this.#batches.delete(place)
        this.#sample(pages)
      })
      this.#batches.set(place, (batch = { pages, sampled }))
    }
    batch.pages.push(page)
    return batch.sampled
  }

  /** Takes pages from all along the list, so that a few full ones at its start do not stand for the rest. */
  #sample(loaded: LoadedPage[]) {
    const sumSizes = (pages: LoadedPage[]) => pages.reduce((sum, { size }) => sum + size, 0)
    const total = sumSizes(loaded)
    if (total <= MAX_UNSAMPLED_OBJECTS) return
    const pages = loaded.filter(({ size }) => size > 0)
    const step = Math.min(Math.floor(total / SAMPLE_OBJECTS), Math.ceil(pages.length / 2))
    for (const [index, page] of pages.entries()) page.isHeldBack = index % step !== Math.floor(step / 2)
    const weight = total / sumSizes(pages.filter(({ isHeldBack }) => !isHeldBack))
    for (const { path, isHeldBack } of pages)
      this.#weights.set(path, isHeldBack ? 0 : weight * this.#weightAt(path.prev))
  }

  /** Until nothing is loading, and nothing has begun to for a turn of the event loop. */
  async #untilIdle() {
    for (await nextTurn(); this.#pending > 0; await nextTurn())
      await new Promise<void>((resolve) => (this.#onIdle = resolve))
    this.#idle = undefined
  }
}

const trackers = new WeakMap<object, CostTracker>()

const findRootPath = (path: Path): Path => (path.prev ? findRootPath(path.prev) : path)

/** The variables are one object for each time that an operation runs, but a subscription's serve all its events. */
const getExecutionKey = ({ operation, path, variableValues }: GraphQLResolveInfo) =>
  operation.operation === OperationTypeNode.SUBSCRIPTION ? findRootPath(path) : variableValues

/** Loads a page's rows, unless the operation has reached its limit or is on course to. */
export function readWithinCost<Row>(info: GraphQLResolveInfo, load: () => Promise<Row[]>) {
  const account = trackers.get(getExecutionKey(info)) ?? new CostTracker()
  trackers.set(getExecutionKey(info), account)
  return account.read(info.path, load)
}

/** Tells each operation's cost tracker of the objects that it is loading. A page's `nodes` do so themselves. */
export function trackLoads(schema: GraphQLSchema) {
  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    for (const field of Object.values(type.getFields())) {
      const { resolve } = field
      if (!resolve || type.name.startsWith('__') || field.extensions.readsPage || isLeafType(getNamedType(field.type)))
        continue
      field.resolve = (source, args, ctx, info) => {
        const value = resolve(source, args, ctx, info)
        if (value instanceof Promise) trackers.get(getExecutionKey(info))?.waitFor(value)
        return value
      }
    }
  }
  return schema
}
