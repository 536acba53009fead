import { Prisma } from '../../../generated/prisma/client.ts'
import { tellDecision } from '../../diagnosis/investigation/telling.ts'
import { derived, unknown } from '../../diagnosis/statements.ts'
import { count, plural } from '../../platform/text.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { HAPPENED_AT, HAS_ENDED, isVisible, jobsPinning } from '../../record/job-sql.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../jobs-in-scope.ts'
import { andMore } from '../tell.ts'

const { sql, empty } = Prisma

interface Row extends Record<'id' | 'artifactId' | 'name', string>, Record<'isMeasured' | 'isInForce', boolean> {
  total: number
  exposed: number
}

export const decisionsUnsupported: Intent = {
  cues: [
    [7, 'without', 'decision', '!fail'],
    [7, 'without', 'promote', '!fail', '!should'],
    [6.3, 'without', 'evidence'],
    [5.7, 'without', 'live'],
    [5.7, 'without', 'change', '!version'],
    [4.6, 'without', 'chose'],
    [3.1, 'without', 'which', '!fail'],
  ],
  takes: ['agent', 'prompt'],
  async answer(asked) {
    const { ctx, project, artifact, question } = asked
    const { window } = question
    // A first version becomes active by itself, so only its staying unmeasured counts against it.
    const rows = await ctx.db.$queryRaw<Row[]>`
      SELECT *, (count(*) OVER ())::int AS total, (count(*) FILTER (WHERE "isInForce" AND NOT "isMeasured") OVER ())::int AS exposed FROM (
        SELECT m.id, m."createdAt", a.id AS "artifactId", a.name, a."activeVersionId" = m."toVersionId" AS "isInForce", first IS NOT NULL AS "isMeasured"
        FROM "Artifact" a JOIN "PointerMove" m ON m."artifactId" = a.id JOIN "Version" v ON v.id = m."toVersionId",
          LATERAL (SELECT min(${HAPPENED_AT}) AS first FROM (${jobsPinning(sql`AND ${HAS_ENDED} AND ${isVisible(ctx)}`, ['AGENT', 'PROMPT'])}) j) jobs
        WHERE a."projectId" = ${project.id}::uuid AND a.kind IN ('AGENT', 'PROMPT') AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL
          AND m.kind IN ('PROMOTION', 'ROLLBACK') AND ${visibleArtifactsSql(ctx, 'a')} ${artifact ? sql`AND a.id = ${artifact.id}::uuid` : empty}
          ${window ? sql`AND m."createdAt" BETWEEN ${window.from} AND ${window.to}` : empty}
          AND CASE WHEN m."fromVersionId" IS NULL THEN first IS NULL AND a."activeVersionId" = m."toVersionId" ELSE (first <= m."createdAt") IS NOT TRUE END
      ) bare ORDER BY "isInForce" AND NOT "isMeasured" DESC, "createdAt" DESC, id LIMIT 8`
    const { total = 0, exposed = 0 } = rows[0] ?? {}
    const inUse = { ...visibleArtifacts(ctx), projectId: project.id, status: 'ACTIVE', deletedAt: null } as const
    if (total === 0 && !(await ctx.db.artifact.findFirst({ where: { ...inUse, kind: { in: ['AGENT', 'PROMPT'] } } }))) {
      const steps = [unknown('No agent or prompt is in use.', scopeId(asked))]
      return { state: 'UNKNOWN', headline: 'There is no decision to look at.', steps, next: ['SYSTEM_STATE'] }
    }
    const steps = await Promise.all(
      rows.map(async ({ id, artifactId, name, isMeasured }) => {
        const decision = (await loadDecisions(ctx, artifactId)).find((each) => each.id === id)
        const told = decision && tellDecision(name, decision)
        return told
          ? [
              {
                ...told,
                text: `${told.text} ${isMeasured ? 'It was measured only afterwards.' : 'No job has ever run it.'}`,
              },
            ]
          : []
      }),
    )
    const scope = [artifact && `on ${artifact.name}`, window?.words]
      .filter(Boolean)
      .map((words) => ` ${words}`)
      .join('')
    const still =
      exposed > 0
        ? `, and ${count(exposed)} of those versions ${exposed === 1 ? 'is' : 'are'} active and still unmeasured`
        : ''
    return {
      state: exposed > 0 ? 'RISK' : total > 0 ? 'ATTENTION' : 'HEALTHY',
      headline:
        total > 0
          ? `${plural(total, 'decision')}${scope} had no job behind ${total === 1 ? 'it' : 'them'}${still}.`
          : `No decision${scope} was made without a job behind it.`,
      steps:
        total > 0
          ? [...steps.flat(), ...andMore(total, rows.length, scopeId(asked))]
          : [derived('Every promotion and rollback of an agent or a prompt in use was looked at.', scopeId(asked))],
      actions: steps
        .flat()
        .slice(0, exposed > 0 ? 1 : 0)
        .map(({ references: [id = ''] }) => ({ text: 'Measure the first of these.', id })),
      next: ['KNOWLEDGE_CONTRADICTIONS', 'RISK_RANKING'],
    }
  },
}
