// An artifact's decisions, from its pointer log. The log is only appended to, so an id never changes.
import type { ArtifactKind, PointerMove } from '../../../generated/prisma/client.ts'
import { kindNoun } from '../../versions/kinds.ts'

export interface LoggedMove extends PointerMove {
  artifactKind: ArtifactKind
  /** Of the version that it is about. */
  versionNumber: number
  versionNotes: string | null
}

export interface Decision extends LoggedMove {
  publicId: string
  /** The version made active, or the one that was active at an archiving or a restoring. */
  versionId: string
  /** Null where the pointer did not move. */
  replacedVersionId: string | null
  replacedBy: Decision | null
  rationale: string | null
  /** It went back to an older version that had been active. A ROLLBACK may also go to one that never was. */
  isRollback: boolean
}

export const movesPointer = ({ kind }: Pick<PointerMove, 'kind'>) => kind === 'PROMOTION' || kind === 'ROLLBACK'

/** A first version becomes active by itself. The log has that as a promotion. */
export const isCreation = ({ kind, fromVersionId }: LoggedMove) => kind === 'PROMOTION' && fromVersionId === null

export const wasEverActive = (decisions: Decision[], versionId: string) =>
  decisions.some((decision) => decision.versionId === versionId)

/** It left the pointer where it was. */
const namesBaseline = ({ fromVersionId, toVersionId }: LoggedMove) => fromVersionId === toVersionId

function decisionIdPrefix({ kind, artifactKind, artifactId, toVersionId }: LoggedMove) {
  const noun = kindNoun(artifactKind)
  if (movesPointer({ kind })) return `decision:${noun}-version:${toVersionId}`
  return `decision:${kind === 'DEPRECATION' ? 'archive' : 'restore'}:${noun}:${artifactId}`
}

/** A promotion is in force until the pointer leaves its version, an archiving until the restoring, and the reverse. */
const supersedes = (earlier: Decision, later: Decision) =>
  movesPointer(earlier) ? later.replacedVersionId !== null : !movesPointer(later)

/** The log and the result are oldest first. */
export function deriveDecisions(log: LoggedMove[]): Decision[] {
  const times = new Map<string, number>()
  let standing: Decision[] = []
  return log.map((move) => {
    const stem = decisionIdPrefix(move)
    const nth = (times.get(stem) ?? 0) + 1
    times.set(stem, nth)
    const { kind, fromVersionId, toVersionId, reason, versionNotes } = move
    // The spread comes last: Node 20 is thirty times slower at adding fields after one.
    const decision: Decision = {
      publicId: nth === 1 ? stem : `${stem}:${nth}`,
      versionId: (toVersionId ?? fromVersionId) as string,
      replacedVersionId: movesPointer(move) && fromVersionId !== toVersionId ? fromVersionId : null,
      replacedBy: null,
      rationale: reason ?? (kind === 'PROMOTION' ? versionNotes || null : null),
      isRollback: kind === 'ROLLBACK' && nth > 1,
      ...move,
    }
    for (const earlier of standing) if (supersedes(earlier, decision)) earlier.replacedBy = decision
    standing = [...standing.filter(({ replacedBy }) => !replacedBy), decision]
    return decision
  })
}

/** Such as "Rolled back to v2", without the artifact's name. */
export function describeDecision(move: Decision) {
  const { kind, versionNumber } = move
  if (kind === 'DEPRECATION') return 'Archived'
  if (kind === 'RESTORATION') return 'Restored'
  if (isCreation(move)) return `Created v${versionNumber}`
  if (move.isRollback) return `Rolled back to v${versionNumber}`
  return namesBaseline(move) ? `Named a baseline for v${versionNumber}` : `Promoted v${versionNumber}`
}

const filterActivations = (decisions: Decision[], versionId: string) =>
  decisions.filter((d) => movesPointer(d) && d.versionId === versionId && !namesBaseline(d))

/** The one that made a version active at a time, or else the first that did so later. */
export function findActivatingDecision(decisions: Decision[], versionId: string, at: Date) {
  const making = filterActivations(decisions, versionId)
  return making.findLast(({ createdAt }) => createdAt <= at) ?? making[0] ?? null
}

/** The next one to make a version active. There is none if it was active at that time. */
export function findNextActivation(decisions: Decision[], versionId: string, at: Date) {
  const next = filterActivations(decisions, versionId).find(
    ({ replacedBy }) => !replacedBy || replacedBy.createdAt > at,
  )
  return next && next.createdAt > at ? next : undefined
}

/**
 * Those that say why a version is active. Naming a baseline does so only for a version that never replaced another:
 * a first version becomes active by itself.
 */
export function filterVersionChoices(decisions: Decision[]) {
  const chosen = new Set(decisions.filter((d) => d.replacedVersionId).map((d) => d.versionId))
  return decisions.filter((d) => movesPointer(d) && !(namesBaseline(d) && chosen.has(d.versionId)))
}
