// Counts what a job would reuse, without starting it.
import type { Item } from '../../datasets/items/item.ts'
import { loadItemPages } from '../../datasets/items/stored-rows.ts'
import type { Scores } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import type { Db } from '../../platform/database/database.ts'
import { FENCE } from '../../platform/database/planner.ts'
import type { Pins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import type { ReuseRequest } from './find-source.ts'
import { createGradeKeeper } from './kept-grades.ts'
import { describeObstacle } from './obstacles.ts'
import { loadSetup, planReuse } from './plan-reuse.ts'
import { IS_REUSABLE } from './reusable-sql.ts'

export interface ReuseCounts {
  /** The UUID of the job that `reuse` stands for. Null if there is none. */
  sourceId: string | null
  /** A sentence on why nothing can be reused. Null if something can. */
  whyNone: string | null
  answers: number
  /** For each item in order, how many of its trials take an answer. Empty if none does. */
  answersByItem: number[]
  /** Those of judges and scorers. A rule always grades again. */
  grades: number
  gradesByLabel: Map<string, number>
}

interface Offer {
  /** Of each trial that can be reused, without their details. */
  trials: Scores[] | null
  item: Item | null
}

/** In the order of `sequences`. The items come only with a `versionId`. */
async function loadOffers(db: Db, jobId: string, trials: number, sequences: number[], versionId: string | null) {
  const [{ offers }] = await db.$queryRaw<[{ offers: string }]>`
    SELECT json_agg(json_build_object(
      'trials', (SELECT json_agg((SELECT coalesce(json_object_agg(key, json_build_object('passed', value -> 'passed')), '{}')
          FROM jsonb_each(scores)))
        FROM "Run" WHERE "jobId" = ${jobId}::uuid AND sequence = wanted AND trial <= ${trials} AND ${IS_REUSABLE}),
      'item', (SELECT i FROM "DatasetItem" i WHERE "versionId" = ${versionId}::uuid AND sequence = wanted ${FENCE})
    ) ORDER BY place)::text AS offers FROM unnest(${sequences}::int[]) WITH ORDINALITY AS w(wanted, place)`
  return JSON.parse(offers) as Offer[]
}

/** `pins` are those that the job would have. A grade that is counted here is made again if spans have come since. */
export async function countReuse(ctx: Context, subjects: JobVersions, pins: Pins, request: ReuseRequest) {
  const { source, obstacle, sourceItems } = await planReuse(ctx, subjects, pins, request)
  const counts: ReuseCounts = {
    sourceId: source?.id ?? null,
    whyNone: obstacle ? describeObstacle(obstacle, source?.id) : null,
    answers: 0,
    answersByItem: [],
    grades: 0,
    gradesByLabel: new Map(),
  }
  if (!source || !sourceItems) return counts
  const keepGrades = createGradeKeeper(await loadSetup(ctx.db, source), { ...subjects, pins })
  const otherItems = keepGrades && source.datasetVersionId !== subjects.dataset.id ? source.datasetVersionId : null
  for await (const page of loadItemPages(ctx.db, subjects.dataset)) {
    const sequences = page.map(({ sequence }) => sourceItems[sequence - 1] ?? 0)
    const offers = await loadOffers(ctx.db, source.id, request.trials, sequences, otherItems)
    for (const [index, item] of page.entries()) {
      const [trials, sourceItem] = [offers[index]?.trials ?? [], offers[index]?.item ?? item]
      counts.answers += trials.length
      counts.answersByItem.push(trials.length)
      for (const label of trials.flatMap((scores) => Object.keys(keepGrades?.(scores, sourceItem, item) ?? {}))) {
        counts.grades++
        counts.gradesByLabel.set(label, (counts.gradesByLabel.get(label) ?? 0) + 1)
      }
    }
  }
  return counts
}
