// A baseline, a candidate and rules, saved under a name. What they show is derived each time that it is read.
import { badInput, notFound } from '@broks-forge/sdk/errors'
import { comparisonRules } from '@broks-forge/sdk/schema/job'
import { name, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { Prisma, type RegressionCheck, type Role } from '../../generated/prisma/client.ts'
import { audit, changedFields } from '../access/audit.ts'
import { editedBy, freshEdit, madeBy, requireRole } from '../access/authorize.ts'
import { isVisibleJobSql } from '../evaluations/job-lists.ts'
import { loadJob, requireJob, visibleJobs } from '../evaluations/jobs.ts'
import { storedRulesSchema } from '../evaluations/stored-gate.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { idempotencyKey, madeEarlier } from '../platform/idempotency.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { newestFirst, type PageArgs } from '../platform/paging.ts'
import { createJsonParser } from '../platform/stored-json.ts'
import { compare } from './compare.ts'

export const checkId = ({ id }: { id: string }) => `regression-check:${id}`

const visibleChecks = (ctx: Context): Prisma.RegressionCheckWhereInput => ({
  baseline: visibleJobs(ctx),
  candidate: visibleJobs(ctx),
})

export function listChecks(ctx: Context, projectId: string, args: PageArgs) {
  const where = Prisma.sql`c."projectId" = ${projectId}::uuid
    AND ${isVisibleJobSql(ctx, 'c."baselineId"')} AND ${isVisibleJobSql(ctx, 'c."candidateId"')}`
  return newestFirst(ctx, args, 'RegressionCheck', where, { alias: 'c' })
}

export async function findCheck(ctx: Context, id: string) {
  const visible = visibleChecks(ctx)
  const uuid = uuidOf('regression-check', id)
  return uuid ? ctx.db.regressionCheck.findFirst({ where: { ...visible, id: uuid } }) : null
}

export async function requireCheck(ctx: Context, id: string, least: Role) {
  const check = await findCheck(ctx, id)
  if (!check) throw notFound('regression check', id)
  requireRole(ctx, check, least)
  return check
}

export const rulesOfCheck = createJsonParser('RegressionCheck', 'rules', storedRulesSchema)

export async function checkComparison(ctx: Context, check: RegressionCheck) {
  const [baseline, candidate] = await Promise.all([loadJob(ctx, check.baselineId), loadJob(ctx, check.candidateId)])
  return compare(ctx, baseline, candidate, rulesOfCheck(check))
}

const targetOf = (check: RegressionCheck) => ({ ...check, id: checkId(check) })

const fields = z.object({ name, baselineId: z.string().min(1), candidateId: z.string().min(1), rules: comparisonRules })

async function jobOf(ctx: Context, id: string, projectId: string) {
  const job = await requireJob(ctx, id, 'MEMBER')
  if (job.projectId !== projectId) throw badInput('Both jobs must be in one project.')
  return job.id
}

export function createRegressionCheck(request: Context, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const given = validate(fields.extend({ idempotencyKey }), input)
    const { id: candidateId, organizationId, projectId } = await requireJob(ctx, given.candidateId, 'MEMBER')
    const jobs = { candidateId, baselineId: await jobOf(ctx, given.baselineId, projectId) }
    const data = { ...given, ...jobs, organizationId, projectId, requestHash: fingerprint(given) }
    const earlier = await madeEarlier(ctx.db, ctx.db.regressionCheck, 'regression check', data)
    if (earlier) return earlier
    const check = await ctx.db.regressionCheck.create({ data: { id: newUuid(), ...data, ...madeBy(ctx) } })
    await audit(ctx, 'regression-check.created', targetOf(check))
    return check
  })
}

export function updateRegressionCheck(request: Context, id: string, revision: number, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const check = await requireCheck(ctx, id, 'MEMBER')
    const edit = validate(fields.partial(), input)
    for (const side of ['baselineId', 'candidateId'] as const)
      edit[side] &&= await jobOf(ctx, edit[side], check.projectId)
    const where = { id: check.id, revision }
    const edited = freshEdit(
      await ctx.db.regressionCheck.updateManyAndReturn({ where, data: { ...edit, ...editedBy(ctx) } }),
    )
    await audit(ctx, 'regression-check.updated', targetOf(edited), changedFields(check, edited))
    return edited
  })
}

export function deleteRegressionCheck(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const check = await requireCheck(ctx, id, 'ADMIN')
    await ctx.db.regressionCheck.deleteMany({ where: { id: check.id } })
    await audit(ctx, 'regression-check.deleted', targetOf(check))
    return check
  })
}
