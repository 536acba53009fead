// A check's label is a dataset's text. An erased job has a number in its place, under which its counts stay.
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { parsePins } from '../evaluations/jobs/pins.ts'
import { parseGateRules } from '../evaluations/jobs/stored-gate.ts'
import { parseSummary } from '../evaluations/summaries/summary.ts'
import type { Db } from '../platform/database/database.ts'
import { ERASED } from '../platform/erased.ts'

const findErasedJob = (db: Db, id: string) => db.evaluationJob.findFirst({ where: { id, erasedAt: { not: null } } })

/** The label of a `use` is the profile's, and stays. */
const numberLabels = (job: EvaluationJob) =>
  new Map(
    (parsePins(job).profile.checks?.keys ?? []).flatMap(({ label, use }, index) =>
      use === undefined ? [[label, `${ERASED} check ${index + 1}`]] : [],
    ),
  )

/** What replaces each label. Nothing does in a job that has only expired. */
export async function loadErasedCheckLabels(db: Db, jobId: string) {
  const job = await findErasedJob(db, jobId)
  return job ? Object.fromEntries(numberLabels(job)) : {}
}

export async function scrubJobChecks(db: Db, id: string) {
  const job = await findErasedJob(db, id)
  if (!job) return
  const [pins, summary, gate, labels] = [parsePins(job), parseSummary(job), parseGateRules(job), numberLabels(job)]
  const { checks } = pins.profile
  if (!checks) return
  for (const each of [...checks.keys, ...(summary?.metrics ?? []), ...(summary?.paired?.metrics ?? [])])
    each.label = labels.get(each.label) ?? each.label
  for (const floor of gate.metricFloors ?? []) floor.metric = labels.get(floor.metric) ?? floor.metric
  checks.judges = checks.judges.map(({ provider, model }) => ({ provider, model }))
  checks.variables = []
  await db.evaluationJob.update({ where: { id }, data: { pins, gate, summary: summary ?? Prisma.DbNull } })
}
