// The patterns that prompt and agent versions show in their text and settings.
import type { Context } from '../../platform/context.ts'
import { endpointFaults } from '../advisor/agent-advisor.ts'
import type { AgentFacts, AgentSetup } from '../advisor/facts.ts'
import type { Fault } from '../advisor/findings.ts'
import { setupSql } from '../advisor/load-facts.ts'
import { promptFaults } from '../advisor/prompt-advisor.ts'
import { ragFaults } from '../advisor/rag-advisor.ts'
import { ragSettings } from '../advisor/rag-settings.ts'

const keysOf = (faults: Fault[]) => faults.filter(({ severity }) => severity !== 'INFO').map(({ pattern }) => pattern)

/** Pattern keys by thresholds, then by version. A version never changes, so its text is read once. */
const knownPrompts = new WeakMap<object, Map<string, string[]>>()
const MOST_KNOWN = 100_000

export async function promptPatterns({ db, config: { thresholds } }: Context, ids: string[]) {
  let known = knownPrompts.get(thresholds)
  if (!known || known.size > MOST_KNOWN) knownPrompts.set(thresholds, (known = new Map()))
  const rows = await db.$queryRaw<{ id: string; template: string }[]>`
    SELECT id, content ->> 'template' AS template FROM "Version" WHERE id = ANY (${ids.filter((id) => !known.has(id))}::uuid[])`
  for (const { id, template } of rows) known.set(id, keysOf(promptFaults(template, thresholds)))
  return known
}

type AgentRow = Pick<AgentFacts, 'capabilities' | 'metadata' | 'privateOrigins'> & { ids: string[]; setup: AgentSetup }

export async function agentPatterns({ db, config }: Context, ids: string[]) {
  const rows = await db.$queryRaw<AgentRow[]>`
    SELECT ids, ${setupSql('alike')} AS setup, a.details -> 'metadata' AS metadata, coalesce(nullif(a.details -> 'capabilities', 'null'), '[]') AS capabilities,
      ARRAY(SELECT origin FROM "ApprovedTarget" WHERE "organizationId" = a."organizationId") AS "privateOrigins"
    FROM (
      SELECT v."artifactId", v.content - '{body,label,gitCommit}'::text[] AS content, json_agg(v.id) AS ids
      FROM "Version" v WHERE v.id = ANY (${ids}::uuid[]) GROUP BY 1, 2
    ) alike JOIN "Artifact" a ON a.id = alike."artifactId"`
  const allowed = config.allowTargets.flatMap((target) => ('origin' in target ? target.origin : []))
  return new Map(
    rows.flatMap(({ ids: versionIds, setup, ...agent }) => {
      const keys = keysOf([
        ...endpointFaults(setup, [...allowed, ...agent.privateOrigins]),
        ...ragFaults(ragSettings(setup, agent), config.thresholds),
      ])
      return versionIds.map((id) => [id, keys] as const)
    }),
  )
}
