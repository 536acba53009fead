// What is live is a combination: an agent version, its model and a prompt version. The two pointer logs tell its history.
import type { Artifact } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import { movesPointer, type Decision } from './derive-decisions.ts'
import { DECIDES_STATE } from '../../evaluations/jobs/part.ts'

export interface Release {
  agentVersionId: string
  promptVersionId: string | null
  since: Date
  /** Null while it is live. */
  until: Date | null
  /** The one that began it, which says by whom and why. */
  decision: Decision
}

/** The promotion of a job moves both pointers, and a first job makes both first versions. */
const areOneStep = (a: Decision, b: Decision) =>
  a.artifactId !== b.artifactId && (b.fromVersionId === null || (a.jobId !== null && a.jobId === b.jobId))

/** `log` has the decisions of the agent and of each prompt that it has had. The result is oldest first. */
function deriveReleases(agentId: string, log: Decision[], choices: PromptChoice[]) {
  const releases: Release[] = []
  const active = new Map<string | null | undefined, string>()
  for (const decision of log.filter(movesPointer).sort((a, b) => Number(a.createdAt) - Number(b.createdAt))) {
    active.set(decision.artifactId, decision.versionId)
    const last = releases.at(-1)
    const agentVersionId = active.get(agentId)
    const promptVersionId = active.get(choices.findLast(({ at }) => at <= decision.createdAt)?.promptId) ?? null
    if (!agentVersionId || (agentVersionId === last?.agentVersionId && promptVersionId === last.promptVersionId))
      continue
    if (last && areOneStep(last.decision, decision)) {
      Object.assign(last, { agentVersionId, promptVersionId })
      continue
    }
    if (last) last.until = decision.createdAt
    releases.push({ agentVersionId, promptVersionId, since: decision.createdAt, until: null, decision })
  }
  return releases
}

interface PromptChoice {
  agentId: string
  /** Null for no prompt, which is a release too. */
  promptId: string | null
  at: Date
}

/**
 * The prompts that an agent has been live with, oldest first: that of its first job, then that of each job that was
 * promoted, and each that was promoted after the agent had run it. A later job alone is only a trial.
 */
export const loadPromptChoices = defineLoader(async ({ db }, agentIds: readonly string[]) => {
  const rows = await db.$queryRaw<PromptChoice[]>`
    SELECT a.id AS "agentId", (SELECT "artifactId" FROM "Version" WHERE id = choice.version) AS "promptId", choice.at
    FROM unnest(${[...new Set(agentIds)]}::uuid[]) AS a(id), LATERAL (
      (SELECT (SELECT "promptVersionId" FROM "EvaluationJob" WHERE id = m."jobId") AS version, "createdAt" AS at
        FROM "PointerMove" m WHERE "artifactId" = a.id AND "jobId" IS NOT NULL)
      UNION ALL (SELECT "toVersionId", "createdAt" FROM "PointerMove" m WHERE "fromVersionId" <> "toVersionId" AND "jobId" IS NULL
        AND "toVersionId" = ANY (ARRAY(SELECT "promptVersionId" FROM "EvaluationJob"
          -- With the project, the survey index answers this alone.
          WHERE "projectId" = (SELECT "projectId" FROM "Artifact" WHERE id = a.id) AND "agentId" = a.id))
        AND (SELECT j.id FROM "EvaluationJob" j
          WHERE j."promptVersionId" = m."toVersionId" AND j."agentId" = a.id AND j."createdAt" <= m."createdAt" LIMIT 1) IS NOT NULL)
      UNION ALL (SELECT "promptVersionId", 'epoch' FROM "EvaluationJob" j WHERE "agentId" = a.id AND ${DECIDES_STATE} ORDER BY id LIMIT 1)
    ) choice ORDER BY choice.at`
  const choices = groupBy(rows, ({ agentId }) => agentId)
  return agentIds.map((id) =>
    (choices.get(id) ?? []).filter(({ promptId }, index, all) => promptId !== all[index - 1]?.promptId),
  )
})

export const loadReleasePromptId = async (ctx: Context, agentId: string) =>
  (await loadPromptChoices(ctx, agentId)).at(-1)?.promptId ?? null

/** Oldest first. There is always one. */
export async function loadReleases(ctx: Context, { id }: Pick<Artifact, 'id'>) {
  const [own, choices] = await Promise.all([loadDecisions(ctx, id), loadPromptChoices(ctx, id)])
  const promptIds = new Set(choices.flatMap(({ promptId }) => promptId ?? []))
  const ofPrompts = await Promise.all([...promptIds].map((promptId) => loadDecisions(ctx, promptId)))
  return deriveReleases(id, [own, ...ofPrompts].flat(), choices)
}

export async function loadReleaseParts(ctx: Context, { agentVersionId, promptVersionId }: Release) {
  const [agentVersion, promptVersion] = await Promise.all([
    loadVersion(ctx, agentVersionId),
    promptVersionId ? loadVersion(ctx, promptVersionId) : null,
  ])
  return { agentVersion, promptVersion, model: agentSettings(agentVersion).model ?? null }
}

/** `model` is null where the version names none, and leaves it to its provider or its own code. */
export async function loadLiveRelease(ctx: Context, agent: Pick<Artifact, 'id'>) {
  const release = (await loadReleases(ctx, agent)).at(-1) as Release
  return { ...release, ...(await loadReleaseParts(ctx, release)) }
}

/** Null for anything but an agent that runs with a prompt. */
export async function loadReleasePrompt(ctx: Context, { id, kind }: Pick<Artifact, 'id' | 'kind'>) {
  const promptId = kind === 'AGENT' ? await loadReleasePromptId(ctx, id) : null
  return promptId ? loadArtifact(ctx, promptId) : null
}
