// The rows of a virtualized run table. Blocks of rows are read as they scroll into view, and only recent ones are kept.
import { useEffect, useState } from 'react'
import { client } from '../../../api/client.ts'
import { graphql, type ResultOf, type VariablesOf } from '../../../api/graphql.ts'

const RUNS = graphql(`
  query Runs(
    $id: ID!
    $skip: Int
    $withCount: Boolean!
    $outcomes: [RunOutcome!]
    $failedMetric: String
    $flaky: Boolean
    $search: String
    $order: RunOrder
  ) {
    evaluationJob(id: $id) {
      runs(
        first: 100
        skip: $skip
        outcomes: $outcomes
        failedMetric: $failedMetric
        flaky: $flaky
        search: $search
        order: $order
      ) {
        totalCount @include(if: $withCount)
        nodes {
          id
          sequence
          trial
          outcome
          latencyMs
          reusedFrom
          error
          output(maxLength: 160)
          excerpt {
            number
            turnCount
            input
            output
            tools
          }
          item {
            input(maxLength: 160)
            expected(maxLength: 160)
          }
        }
      }
    }
  }
`)

export type RunTableFilter = Omit<VariablesOf<typeof RUNS>, 'skip' | 'withCount'>
export type RunTableRow = NonNullable<ResultOf<typeof RUNS>['evaluationJob']>['runs']['nodes'][number]

const BLOCK = 100
const BLOCKS_KEPT = 30
/** A block that is scrolled past faster than this is never asked for. */
const SETTLE_MS = 40

interface Window {
  filter: string
  total: number
  /** Each with the `stamp` at which it was read. */
  blocks: Map<number, { stamp: number; rows: RunTableRow[] }>
}

/** `stamp` changes when the job has more runs. Rows that are out of date stay on screen until new ones come. */
export function useRunWindow(variables: RunTableFilter, stamp: number, range: { first: number; last: number }) {
  const filter = JSON.stringify(variables)
  const [window, setWindow] = useState<Window>()
  const [error, setError] = useState<unknown>()
  const [isReading, setReading] = useState(false)

  const isSameList = window?.filter === filter
  const inView = isSameList ? [Math.floor(range.first / BLOCK), Math.floor(range.last / BLOCK)] : [0]
  const wanted = inView.find((block) => !isSameList || window.blocks.get(block)?.stamp !== stamp)
  const withCount = !isSameList || ![...window.blocks.values()].some((block) => block.stamp === stamp)

  useEffect(() => setError(undefined), [filter, stamp])
  // One request at a time, so that a slow search on a running job cannot pile them up.
  useEffect(() => {
    if (wanted === undefined || isReading || error) return
    async function read(block: number) {
      setReading(true)
      const result = await client.query(
        RUNS,
        { ...(JSON.parse(filter) as RunTableFilter), skip: block * BLOCK, withCount },
        { requestPolicy: 'network-only' },
      )
      const runs = result.data?.evaluationJob?.runs
      setReading(false)
      if (!runs) return setError(result.error ?? new Error('The job is gone.'))
      setWindow((before) => {
        const kept =
          before?.filter === filter ? [...before.blocks].filter(([other]) => other !== block).slice(-BLOCKS_KEPT) : []
        return {
          filter,
          total: runs.totalCount ?? before?.total ?? 0,
          blocks: new Map([...kept, [block, { stamp, rows: runs.nodes }]]),
        }
      })
    }
    const timer = setTimeout(() => void read(wanted), withCount ? 0 : SETTLE_MS)
    return () => clearTimeout(timer)
  }, [filter, stamp, wanted, withCount, isReading, error])

  return {
    /** The filter that the rows are for, which trails the one asked for. */
    shownFilter: window?.filter,
    total: window?.total,
    isStale: !isSameList,
    error,
    retry: () => setError(undefined),
    rowAt: (index: number) => window?.blocks.get(Math.floor(index / BLOCK))?.rows[index % BLOCK],
    indexOf(id: string) {
      for (const [block, { rows }] of window?.blocks ?? []) {
        const at = rows.findIndex((row) => row.id === id)
        if (at >= 0) return block * BLOCK + at
      }
      return undefined
    },
  }
}
