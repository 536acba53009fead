// An artifact's decisions, from its pointer log. The log is only appended to, so an id never changes.
import type { ArtifactKind, PointerMove } from '../../generated/prisma/client.ts'
import { nounOf } from '../versions/kinds.ts'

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
}

export const movesPointer = ({ kind }: Pick<PointerMove, 'kind'>) => kind === 'PROMOTION' || kind === 'ROLLBACK'

function stemOf({ kind, artifactKind, artifactId, toVersionId }: LoggedMove) {
  const noun = nounOf(artifactKind)
  if (movesPointer({ kind })) return `decision:${noun}-version:${toVersionId}`
  return `decision:${kind === 'DEPRECATION' ? 'archive' : 'restore'}:${noun}:${artifactId}`
}

/** A promotion stands until the pointer leaves its version. An archiving stands until the restoring, and so on. */
const ends = (earlier: Decision, later: Decision) =>
  movesPointer(earlier) ? later.replacedVersionId !== null : !movesPointer(later)

/** Both oldest first. */
export function deriveDecisions(log: LoggedMove[]): Decision[] {
  const times = new Map<string, number>()
  let standing: Decision[] = []
  return log.map((move) => {
    const stem = stemOf(move)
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
      ...move,
    }
    for (const earlier of standing) if (ends(earlier, decision)) earlier.replacedBy = decision
    standing = [...standing.filter(({ replacedBy }) => !replacedBy), decision]
    return decision
  })
}

/** Such as "Rolled back to v2", without the artifact's name. */
export function deedOf({ kind, versionNumber, fromVersionId, toVersionId }: LoggedMove) {
  if (kind === 'DEPRECATION') return 'Archived'
  if (kind === 'RESTORATION') return 'Restored'
  if (kind === 'ROLLBACK') return `Rolled back to v${versionNumber}`
  return fromVersionId === toVersionId ? `Named a baseline for v${versionNumber}` : `Promoted v${versionNumber}`
}

/** The one that made a version active at a time, or else the first that did so later. */
export function decisionBehind(decisions: Decision[], versionId: string, at: Date) {
  const making = decisions.filter(
    (d) => movesPointer(d) && d.versionId === versionId && d.fromVersionId !== d.toVersionId,
  )
  return making.findLast(({ createdAt }) => createdAt <= at) ?? making[0] ?? null
}
