import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { Prisma } from '../../../generated/prisma/client.ts'
import { sayDecision } from '../../diagnosis/investigation/record-statements.ts'
import { say, sayUnknown, compact } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { loadArtifactsInUse, inUseSql } from '../../record/states/states.ts'
import { HAPPENED_AT, HAS_ENDED, isJobVisibleInProjectSql } from '../../record/job-sql.ts'
import { replyUnknown, type Intent } from '../intent.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { sayRest } from '../explanations/statements.ts'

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
  ],
  allows: ['evaluation', 'rollback', 'howMany', 'figures'],
  takes: ['agent', 'prompt'],
  async answer(asked) {
    const { ctx, project, artifact, question } = asked
    const { window } = question
    // A first version becomes active by itself, so only its staying unmeasured counts against it.
    // Moves and jobs are sorted into one list by version: without statistics, a join would try every pair.
    const rows = await ctx.db.$queryRaw<Row[]>`
      WITH events AS (
        SELECT m."toVersionId" AS version, NULL::timestamptz AS ran, m.id, m."createdAt", a.id AS "artifactId", a.name,
          a."activeVersionId" = m."toVersionId" AS "isInForce", m."fromVersionId" IS NULL AS "isFirst"
        FROM "Artifact" a JOIN "PointerMove" m ON m."artifactId" = a.id
        WHERE ${inUseSql(ctx, project.id, ['AGENT', 'PROMPT'])} AND m.kind IN ('PROMOTION', 'ROLLBACK')
          ${artifact ? sql`AND a.id = ${artifact.id}::uuid` : empty} ${window ? sql`AND m."createdAt" BETWEEN ${window.from} AND ${window.to}` : empty}
        UNION ALL
        SELECT unnest(ARRAY["agentVersionId", "promptVersionId"]), ${HAPPENED_AT}, NULL, NULL, NULL, NULL, NULL, NULL FROM "EvaluationJob" j
        WHERE j."projectId" = ${project.id}::uuid AND ${HAS_ENDED} AND ${isJobVisibleInProjectSql(ctx, project.id)}
          ${artifact?.kind === 'AGENT' ? sql`AND j."agentId" = ${artifact.id}::uuid` : empty})
      SELECT *, (count(*) OVER ())::int AS total, (count(*) FILTER (WHERE "isInForce" AND NOT "isMeasured") OVER ())::int AS exposed FROM (
        SELECT id, "createdAt", "artifactId", name, "isInForce", first IS NOT NULL AS "isMeasured"
        FROM (SELECT *, min(ran) OVER (PARTITION BY version) AS first FROM events) moves
        WHERE id IS NOT NULL AND CASE WHEN "isFirst" THEN first IS NULL AND "isInForce" ELSE (first <= "createdAt") IS NOT TRUE END
      ) bare ORDER BY "isInForce" AND NOT "isMeasured" DESC, "createdAt" DESC, id LIMIT 8`
    const { total = 0, exposed = 0 } = rows[0] ?? {}
    if (total === 0 && (await loadArtifactsInUse(ctx, project.id, ['AGENT', 'PROMPT'])).length === 0) {
      const why = sayUnknown('No agent or prompt is in use.', scopeId(asked))
      return replyUnknown('There is no decision to look at.', why, 'SYSTEM_STATE')
    }
    const statements = await Promise.all(
      rows.map(async ({ id, artifactId, name, isMeasured }) => {
        const decision = (await loadDecisions(ctx, artifactId)).find((each) => each.id === id)
        const note = isMeasured ? 'It was measured only afterwards.' : 'No job has ever run it.'
        return decision && say(`${sayDecision(name, decision).text} ${note}`, decision.publicId)
      }),
    )
    const steps = compact(statements)
    const scope = `${artifact ? ` on ${artifact.name}` : ''}${window ? ` ${window.words}` : ''}`
    const still =
      exposed > 0
        ? `, and ${formatCount(exposed)} of those versions ${exposed === 1 ? 'is' : 'are'} active and still unmeasured`
        : ''
    return {
      state: exposed > 0 ? 'RISK' : total > 0 ? 'ATTENTION' : 'HEALTHY',
      headline:
        total > 0
          ? `${pluralize(total, 'decision')}${scope} had no job behind ${total === 1 ? 'it' : 'them'}${still}.`
          : `No decision${scope} was made without a job behind it.`,
      steps:
        total > 0
          ? [...steps, ...sayRest(total, rows.length, scopeId(asked))]
          : [say('Every promotion and rollback of an agent or a prompt in use was looked at.', scopeId(asked))],
      actions: steps
        .slice(0, exposed > 0 ? 1 : 0)
        .map(({ references: [id = ''] }) => ({ text: 'Measure the first of these.', id })),
      next: ['KNOWLEDGE_CONTRADICTIONS', 'RISK_RANKING'],
    }
  },
}
