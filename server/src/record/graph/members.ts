// What a crowd stands for. A graph only counts that, so it is read when it is asked for.
import type { Context } from '../../platform/context.ts'
import { batchedBy, shared } from '../../platform/loaders.ts'
import { kindOfId } from '../references.ts'
import type { Members } from './drawing.ts'
import { contentsOf, jobBatches, type Batch } from './links.ts'

/** The largest integer of PostgreSQL's. */
const ALL = 2 ** 31 - 1

/** For each job, all those of its group. A group may have gained a newer job since it was counted. */
const loadWholeBatches = shared(
  (asked: Batch['asked']) => JSON.stringify(asked),
  async (ctx, { ids, except }) =>
    new Map((await jobBatches(ctx, ids, except, ALL)).flatMap(({ jobs }) => jobs.map((id) => [id, jobs] as const))),
)

const loadContents = batchedBy(
  (parent: string) => (kindOfId(parent) === 'PROJECT' ? 'projects' : parent),
  async (ctx, parents) => {
    const contents = await contentsOf(ctx, parents, ALL)
    return parents.map((id) => contents.filter(({ parent }) => parent === id).flatMap(({ ids }) => ids))
  },
)

async function jobsIn(ctx: Context, batches: Batch[]) {
  const readings = [...new Set(batches.map(({ asked }) => asked))]
  const wholes = await Promise.all(readings.map((asked) => loadWholeBatches(ctx, asked)))
  const jobsOf = ({ asked, key }: Batch) => wholes[readings.indexOf(asked)]?.get(key)?.filter((id) => id <= key) ?? []
  return batches.flatMap(jobsOf).sort().reverse()
}

export async function membersOf(ctx: Context, members: Members) {
  if ('batches' in members) return jobsIn(ctx, members.batches)
  const { ids, beyond } = members
  if (!beyond) return ids
  const kinds = new Set(beyond.read.map(kindOfId))
  const contents = await loadContents(ctx, beyond.parent)
  return [...ids, ...contents.filter((id) => kinds.has(kindOfId(id)) && !beyond.read.includes(id))]
}
