// A baseline, a candidate and rules, saved under a name. What they show is derived each time that it is read.
import { badInput, notFound } from '@broks-forge/sdk/errors'
import { comparisonRulesSchema } from '@broks-forge/sdk/schema/job'
import { name, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { Prisma, type RegressionCheck, type Role } from '../../generated/prisma/client.ts'
import { audit, describeChangedFields } from '../access/audit.ts'
import { updateFields, requireUpdated, creationFields, requireRole } from '../access/authorize.ts'
import { isVisibleJobSql } from '../evaluations/jobs/job-lists.ts'
import { loadJob, requireJob, visibleJobs } from '../evaluations/jobs/jobs.ts'
import { storedRulesSchema } from '../evaluations/jobs/stored-gate.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database/database.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { idempotencyKey, findByIdempotencyKey } from '../platform/database/idempotency.ts'
import { newUuid, parseUuid } from '../platform/ids.ts'
import { pageNewestFirst, type PageArgs } from '../platform/graphql/paging.ts'
import { createJsonParser } from '../platform/database/stored-json.ts'
import { compareJobs } from './compare.ts'

export const toCheckId = ({ id }: { id: string }) => `regression-check:${id}`

const visibleChecks = (ctx: Context): Prisma.RegressionCheckWhereInput => ({
  baseline: visibleJobs(ctx),
  candidate: visibleJobs(ctx),
})

export function listChecks(ctx: Context, projectId: string, args: PageArgs) {
  const where = Prisma.sql`c."projectId" = ${projectId}::uuid
    AND ${isVisibleJobSql(ctx, 'c."baselineId"')} AND ${isVisibleJobSql(ctx, 'c."candidateId"')}`
  return pageNewestFirst(ctx, args, 'RegressionCheck', where, { alias: 'c' })
}

export async function findCheck(ctx: Context, id: string) {
  const visible = visibleChecks(ctx)
  const uuid = parseUuid('regression-check', id)
  return uuid ? ctx.db.regressionCheck.findFirst({ where: { ...visible, id: uuid } }) : null
}

export async function requireCheck(ctx: Context, id: string, least: Role) {
  const check = await findCheck(ctx, id)
  if (!check) throw notFound('regression check', id)
  requireRole(ctx, check, least)
  return check
}

export const parseCheckRules = createJsonParser('RegressionCheck', 'rules', storedRulesSchema)

export async function loadCheckComparison(ctx: Context, check: RegressionCheck) {
  const [baseline, candidate] = await Promise.all([loadJob(ctx, check.baselineId), loadJob(ctx, check.candidateId)])
  return compareJobs(ctx, baseline, candidate, parseCheckRules(check))
}

const toAuditTarget = (check: RegressionCheck) => ({ ...check, id: toCheckId(check) })

const fields = z.object({
  name,
  baselineId: z.string().min(1),
  candidateId: z.string().min(1),
  rules: comparisonRulesSchema,
})

async function requireJobInProject(ctx: Context, id: string, projectId: string) {
  const job = await requireJob(ctx, id, 'MEMBER')
  if (job.projectId !== projectId) throw badInput('Both jobs must be in one project.')
  return job.id
}

export function createRegressionCheck(request: Context, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const given = validate(fields.extend({ idempotencyKey }), input)
    const { id: candidateId, organizationId, projectId } = await requireJob(ctx, given.candidateId, 'MEMBER')
    const jobs = { candidateId, baselineId: await requireJobInProject(ctx, given.baselineId, projectId) }
    const data = { ...given, ...jobs, organizationId, projectId, requestHash: fingerprint(given) }
    const earlier = await findByIdempotencyKey(ctx.db, ctx.db.regressionCheck, 'regression check', data)
    if (earlier) return earlier
    const check = await ctx.db.regressionCheck.create({ data: { id: newUuid(), ...data, ...creationFields(ctx) } })
    await audit(ctx, 'regression-check.created', toAuditTarget(check))
    return check
  })
}

export function updateRegressionCheck(request: Context, id: string, revision: number, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const check = await requireCheck(ctx, id, 'MEMBER')
    const edit = validate(fields.partial(), input)
    for (const side of ['baselineId', 'candidateId'] as const)
      edit[side] &&= await requireJobInProject(ctx, edit[side], check.projectId)
    const where = { id: check.id, revision }
    const edited = requireUpdated(
      await ctx.db.regressionCheck.updateManyAndReturn({ where, data: { ...edit, ...updateFields(ctx) } }),
    )
    await audit(ctx, 'regression-check.updated', toAuditTarget(edited), describeChangedFields(check, edited))
    return edited
  })
}

export function deleteRegressionCheck(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const check = await requireCheck(ctx, id, 'ADMIN')
    await ctx.db.regressionCheck.deleteMany({ where: { id: check.id } })
    await audit(ctx, 'regression-check.deleted', toAuditTarget(check))
    return check
  })
}
