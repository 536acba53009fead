// The patterns that prompt and agent versions show in their text and settings.
import type { Context } from '../../platform/context.ts'
import { checkEndpoint } from '../advisor/agent-advisor.ts'
import type { AgentFacts, AgentSetup } from '../advisor/facts.ts'
import type { Issue } from '../advisor/findings.ts'
import { agentSetupSql } from '../advisor/load-facts.ts'
import { checkPromptText } from '../advisor/prompt-advisor.ts'
import { checkRagSettings, parseRagSettings } from '../advisor/rag-advisor.ts'

const toPatternKeys = (faults: Issue[]) =>
  faults.filter(({ severity }) => severity !== 'INFO').map(({ pattern }) => pattern)

/** Pattern keys by thresholds, then by version. A version never changes, so its text is read once. */
const promptCache = new WeakMap<object, Map<string, string[]>>()
const MAX_CACHED_PROMPTS = 100_000

export async function loadPromptPatterns({ db, config: { thresholds } }: Context, ids: string[]) {
  let known = promptCache.get(thresholds)
  if (!known || known.size > MAX_CACHED_PROMPTS) promptCache.set(thresholds, (known = new Map()))
  const rows = await db.$queryRaw<{ id: string; template: string }[]>`
    SELECT id, content ->> 'template' AS template FROM "Version" WHERE id = ANY (${ids.filter((id) => !known.has(id))}::uuid[])`
  for (const { id, template } of rows) known.set(id, toPatternKeys(checkPromptText(template, thresholds)))
  return known
}

type AgentRow = Pick<AgentFacts, 'capabilities' | 'metadata' | 'privateOrigins'> & { ids: string[]; setup: AgentSetup }

export async function loadAgentPatterns({ db, config }: Context, ids: string[]) {
  const rows = await db.$queryRaw<AgentRow[]>`
    SELECT ids, ${agentSetupSql('alike')} AS setup, a.details -> 'metadata' AS metadata, coalesce(nullif(a.details -> 'capabilities', 'null'), '[]') AS capabilities,
      ARRAY(SELECT origin FROM "ApprovedTarget" WHERE "organizationId" = a."organizationId") AS "privateOrigins"
    FROM (
      SELECT v."artifactId", v.content - '{body,label,gitCommit,codeHash}'::text[] AS content, json_agg(v.id) AS ids
      FROM "Version" v WHERE v.id = ANY (${ids}::uuid[]) GROUP BY 1, 2
    ) alike JOIN "Artifact" a ON a.id = alike."artifactId"`
  const allowed = config.allowTargets.flatMap((target) => ('origin' in target ? target.origin : []))
  return new Map(
    rows.flatMap(({ ids: versionIds, setup, ...agent }) => {
      const keys = toPatternKeys([
        ...checkEndpoint(setup, [...allowed, ...agent.privateOrigins]),
        ...checkRagSettings(parseRagSettings(setup, agent), config.thresholds),
      ])
      return versionIds.map((id) => [id, keys] as const)
    }),
  )
}
