// What a crowd stands for. A graph only counts that, so it is read when it is asked for.
import type { Context } from '../../platform/context.ts'
import { defineGroupedLoader, defineSharedLoader } from '../../platform/graphql/loaders.ts'
import { parseReferenceKind } from '../references.ts'
import type { CrowdMembers } from './graph-builder.ts'
import { loadChildIds, loadJobGroups, type JobGroup } from './links.ts'

/** The largest integer of PostgreSQL's. */
const ALL = 2 ** 31 - 1

/** For each job, all those of its group. A group may have gained a newer job since it was counted. */
const loadWholeGroups = defineSharedLoader(
  (asked: JobGroup['asked']) => JSON.stringify(asked),
  async (ctx, { ids, except }) =>
    new Map((await loadJobGroups(ctx, ids, except, ALL)).flatMap(({ jobs }) => jobs.map((id) => [id, jobs] as const))),
)

const loadContents = defineGroupedLoader(
  (parent: string) => (parseReferenceKind(parent) === 'PROJECT' ? 'projects' : parent),
  async (ctx, parents) => {
    const contents = await loadChildIds(ctx, parents, ALL)
    return parents.map((id) => contents.filter(({ parent }) => parent === id).flatMap(({ ids }) => ids))
  },
)

async function loadGroupJobIds(ctx: Context, batches: JobGroup[]) {
  const readings = [...new Set(batches.map(({ asked }) => asked))]
  const wholes = await Promise.all(readings.map((asked) => loadWholeGroups(ctx, asked)))
  const findJobs = ({ asked, key }: JobGroup) =>
    wholes[readings.indexOf(asked)]?.get(key)?.filter((id) => id <= key) ?? []
  return batches.flatMap(findJobs).sort().reverse()
}

export async function loadCrowdMembers(ctx: Context, members: CrowdMembers) {
  if ('batches' in members) return loadGroupJobIds(ctx, members.batches)
  const { ids, beyond } = members
  if (!beyond) return ids
  const kinds = new Set(beyond.read.map(parseReferenceKind))
  const contents = await loadContents(ctx, beyond.parent)
  return [...ids, ...contents.filter((id) => kinds.has(parseReferenceKind(id)) && !beyond.read.includes(id))]
}
