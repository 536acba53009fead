// A top-up runs a job's build again, so that their trials add up to a better baseline.
import { isDeepStrictEqual } from 'node:util'
import { ForgeError } from '@broks-forge/sdk/errors'
import { DEFAULT_MAX_TRIALS } from '@broks-forge/sdk/schema/job'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'
import { loadReleasePool } from '../baselines/baseline-depth.ts'
import { sumTrials } from '../baselines/baseline-pool.ts'
import { requireBaselineJob } from '../jobs/jobs.ts'
import { selectLaterCaller } from '../jobs/later-caller.ts'
import { ORIGIN_PINS, parsePins } from '../jobs/pins.ts'
import { queueJob } from '../jobs/queue-job.ts'
import { parseGateRules } from '../jobs/stored-gate.ts'
import { loadJobVersions } from './retry-and-rescore.ts'
import { createJob, startOptions } from './start.ts'

const topUpOptions = startOptions.pick({ idempotencyKey: true }).extend({ isSameBuild: z.boolean().optional() })

/** It keeps the floors and ceilings, since its result is evidence on the build like any other job's. */
const WITHOUT_COMPARISON_RULES = {
  strict: undefined,
  maxRegressed: undefined,
  latencyTolerance: undefined,
  costTolerance: undefined,
  tokensTolerance: undefined,
  failFast: undefined,
}

const toSetupPins = (job: EvaluationJob) => ({
  ...parsePins(job),
  ...Object.fromEntries(ORIGIN_PINS.map((key) => [key, null])),
})

export const findLaterCaller = async (ctx: Context, job: EvaluationJob) =>
  (await loadRows<{ id: string }>(ctx, selectLaterCaller(job)))[0]?.id

export async function topUpEvaluation(request: Context, id: string, input: unknown) {
  const { isSameBuild, idempotencyKey } = validate(topUpOptions, input)
  const job = await inTransaction(request, async (ctx) => {
    const release = await requireBaselineJob(ctx, id, 'MEMBER')
    const later = !isSameBuild && (await findLaterCaller(ctx, release))
    if (later)
      throw new ForgeError(
        'CONFLICT',
        `A later job (evaluation:${later}) called the same URL, so another build may answer there now. Start this job's build there, and confirm that the URL serves it (\`--same-build\`).`,
      )
    const { concurrency, retries, timeoutMs, spanWaitMs, maxCostUsd, modelOverride } = release
    const options = startOptions.parse({
      concurrency,
      retries,
      timeoutMs,
      spanWaitMs: spanWaitMs ?? undefined,
      maxCostUsd: maxCostUsd ?? undefined,
      model: modelOverride ?? undefined,
      autoTrials: true,
      gate: { ...parseGateRules(release), ...WITHOUT_COMPARISON_RULES, baseline: id },
      slices: release.slices.length > 0 ? release.slices : undefined,
      idempotencyKey,
    })
    const made = await createJob(ctx, await loadJobVersions(ctx, release), options)
    if (made.topsUpId) return made
    if (!isDeepStrictEqual(toSetupPins(made), toSetupPins(release)))
      throw new ForgeError(
        'CONFLICT',
        "A provider's settings or Forge's grading rules have changed since that job, so new trials would not be like its own. Run the build again, and promote the new job.",
      )
    const pool = await loadReleasePool(ctx, release)
    return ctx.db.evaluationJob.update({
      where: { id: made.id },
      data: {
        topsUpId: release.id,
        pooledBaselineIds: pool.map((other) => other.id),
        maxTrials: Math.min(made.maxTrials ?? 1, Math.max(2, DEFAULT_MAX_TRIALS - sumTrials([release, ...pool]))),
      },
    })
  })
  return queueJob(request, job)
}
