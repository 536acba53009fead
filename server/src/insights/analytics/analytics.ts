import { setImmediate } from 'node:timers/promises'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadRows, defineSharedLoader } from '../../platform/graphql/loaders.ts'
import { pageByOffset, type PageArgs } from '../../platform/graphql/paging.ts'
import { parseDayWindow, type DayWindow } from './day-window.ts'
import { jobSharesSql, TOTALS_COLUMNS } from './job-shares.ts'
import { NO_JOBS, type JobTotals } from './job-totals.ts'

export interface AnalyticsDay extends JobTotals {
  date: string
}

export interface AnalyticsGroup {
  key: string | null
  name: string | null
  isDeleted: boolean
  totals: JobTotals
  days(): Promise<AnalyticsDay[]>
}

/** `key` is an expression over the job `j`. `names` gives the key, name and isDeleted of the row `tallies`. */
const GROUPINGS = {
  AGENT: {
    key: Prisma.sql`j."agentId"`,
    names: Prisma.sql`SELECT 'agent:' || id, name, "deletedAt" IS NOT NULL FROM "Artifact" WHERE id = tallies.key`,
  },
  MODEL: {
    key: Prisma.sql`j.pins #>> '{agent,model}'`,
    names: Prisma.sql`SELECT tallies.key, tallies.key, false`,
  },
  PROVIDER: {
    key: Prisma.sql`j.pins #>> '{agent,provider}'`,
    names: Prisma.sql`SELECT tallies.key, name, false FROM "Provider" WHERE id = split_part(tallies.key, ':', 2)::uuid`,
  },
}

export type Grouping = keyof typeof GROUPINGS

/** The figures of a group, of a day, or with neither of the whole window. */
interface Row extends JobTotals, Pick<AnalyticsGroup, 'name' | 'isDeleted'> {
  day: number | null
  isGroup: boolean
  key: string | null
  publicKey: string | null
}

type DayRow = JobTotals & Pick<Row, 'day' | 'key'>

function fillDays({ dates }: DayWindow, rows: DayRow[]): AnalyticsDay[] {
  const byDay = new Map(rows.map((row) => [row.day, row]))
  return dates.map((date, day) => ({ ...(byDay.get(day) ?? NO_JOBS), date }))
}

const loadTallies = (ctx: Context, shares: Prisma.Sql, by: Grouping) =>
  loadRows<Row>(
    ctx,
    Prisma.sql`
  SELECT tallies.*, "publicKey", name, "isDeleted" IS TRUE AS "isDeleted"
  FROM (SELECT day, key, grouping(key) = 0 AS "isGroup", ${TOTALS_COLUMNS}
        FROM ${shares} GROUP BY GROUPING SETS ((), day, key)) tallies
    LEFT JOIN LATERAL (${GROUPINGS[by].names}) named("publicKey", name, "isDeleted") ON true
  ORDER BY passed + failed + errored + unscored DESC, name, key`,
  )

const loadGroupDays = (ctx: Context, shares: Prisma.Sql) =>
  loadRows<DayRow>(ctx, Prisma.sql`SELECT day, key, ${TOTALS_COLUMNS} FROM ${shares} GROUP BY day, key`)

/** One wait for all projects, so that they go on together and share a statement. */
const waitForOtherFields = defineSharedLoader(String, () => setImmediate())

/** One statement gives the totals, the days and one grouping, so that they agree. The groups' days take another. */
export function createAnalytics(ctx: Context, projectId: string, input: unknown, now: Date) {
  const window = parseDayWindow(input, now)
  const loading = new Map<Grouping, Promise<Row[]>>()
  const sharesBy = (by: Grouping) => jobSharesSql(ctx, projectId, window, GROUPINGS[by].key)

  function tallies(by: Grouping) {
    const rows = loading.get(by) ?? loadTallies(ctx, sharesBy(by), by)
    loading.set(by, rows)
    return rows
  }

  async function ungrouped() {
    // Any grouping's statement will do, so the query's other fields get to name theirs first.
    await waitForOtherFields(ctx, 'groupings')
    const [by = 'AGENT'] = loading.keys()
    return (await tallies(by)).filter(({ isGroup }) => !isGroup)
  }

  function groups(by: Grouping, args: PageArgs) {
    let dayRows: Promise<DayRow[]> | undefined
    const all = async () => (await tallies(by)).filter(({ isGroup }) => isGroup)
    async function listDays({ key }: Row) {
      const rows = await (dayRows ??= loadGroupDays(ctx, sharesBy(by)))
      return fillDays(
        window,
        rows.filter((row) => row.key === key),
      )
    }
    return pageByOffset<AnalyticsGroup>(args, {
      load: async (take, skip) =>
        (await all()).slice(skip, skip + take).map((row) => ({
          key: row.publicKey,
          name: row.name,
          isDeleted: row.isDeleted,
          totals: row,
          days: () => listDays(row),
        })),
      count: async () => (await all()).length,
    })
  }

  return {
    window,
    totals: async (): Promise<JobTotals> => (await ungrouped()).find(({ day }) => day === null) ?? NO_JOBS,
    days: async () => fillDays(window, await ungrouped()),
    groups,
  }
}

export type Analytics = ReturnType<typeof createAnalytics>
