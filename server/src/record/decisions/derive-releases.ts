import { movesPointer, type Decision } from './derive-decisions.ts'

export interface Release {
  agentVersionId: string
  promptVersionId: string | null
  since: Date
  /** Null while it is live. */
  until: Date | null
  /** The one that began it, which says by whom and why. */
  decision: Decision
}

const filterVersionChanges = (log: Decision[]) =>
  log.filter((d) => movesPointer(d) && d.fromVersionId !== d.toVersionId)

/** The promotion of a job moves both pointers, and a first job makes both first versions. */
const areOneStep = (a: Decision, b: Decision) =>
  a.artifactId !== b.artifactId && (b.fromVersionId === null || (a.jobId !== null && a.jobId === b.jobId))

/** Both logs, and the result, are oldest first. */
export function deriveReleases(ofAgent: Decision[], ofPrompt: Decision[]) {
  const moves = [...filterVersionChanges(ofAgent), ...filterVersionChanges(ofPrompt)].sort(
    (a, b) => Number(a.createdAt) - Number(b.createdAt),
  )
  const releases: Release[] = []
  let promptVersionId: string | null = null
  for (const decision of moves) {
    const last = releases.at(-1)
    const isOfAgent = decision.artifactKind === 'AGENT'
    if (!isOfAgent) promptVersionId = decision.versionId
    const agentVersionId = isOfAgent ? decision.versionId : last?.agentVersionId
    if (!agentVersionId) continue
    if (last && areOneStep(last.decision, decision)) {
      Object.assign(last, { agentVersionId, promptVersionId })
      continue
    }
    if (last) last.until = decision.createdAt
    releases.push({ agentVersionId, promptVersionId, since: decision.createdAt, until: null, decision })
  }
  return releases
}
