import { lowered, tellDecision } from '../../diagnosis/investigation/telling.ts'
import { quoted, unknown } from '../../diagnosis/statements.ts'
import { memoryOf } from '../../record/decisions.ts'
import { deedOf, movesPointer } from '../../record/derive-decisions.ts'
import { artifactState } from '../../record/states.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { andMore } from '../tell.ts'

const MOST_REMEMBERED = 8

export const memoryWhy: Intent = {
  cues: [
    [6.4, 'why', 'rollback', '!should'],
    [6.4, 'memory', 'rollback', '!should', '!evidence'],
    [5.25, 'why', 'chose', 'live', '!promote', '!fail', '!latency', '!cost'],
    [4.9, 'why', 'chose', '!fail', '!latency', '!cost', '!stranger'],
    [4.8, 'why', 'change', '!fail', '!latency', '!cost'],
    [5.15, 'why', 'memory', '!fail', '!promote', '!latency', '!cost'],
    [4.4, 'memory', 'named', '!fail'],
    [4.4, 'memory', 'version', '!fail'],
    [3.7, 'memory', 'named', '!why'],
    [3.3, 'memory', '!fail', '!stranger'],
    [3.2, 'why', 'named'],
    [3.2, 'why', 'version'],
    [3.2, 'rollback', 'past'],
    [1.6, 'why', 'it', '!stranger'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, question }) {
    const [memory, { state }] = await Promise.all([memoryOf(ctx, artifact.id, null), artifactState(ctx, artifact)])
    const id = artifactId(artifact)
    const isOfRollback = question.features.has('rollback')
    const wanted = isOfRollback ? memory.filter(({ kind }) => kind === 'ROLLBACK') : memory
    const latest = wanted.findLast(movesPointer) ?? wanted.at(-1)
    const told = wanted.slice(-MOST_REMEMBERED)
    const nothing = `No reason is on record for any ${isOfRollback ? 'rollback of' : 'decision on'} ${artifact.name}.`
    return {
      state: latest ? state : 'UNKNOWN',
      headline: latest
        ? `${artifact.name}: ${lowered(deedOf(latest))}, because ${quoted(latest.rationale ?? '')}`
        : nothing,
      steps: latest
        ? [...told.map((decision) => tellDecision(artifact.name, decision)), ...andMore(wanted.length, told.length, id)]
        : [unknown("Brok only repeats what was written: a promotion's reason, or a version's notes.", id)],
      actions: [{ text: 'Open its history.', id }],
      about: { artifact },
      next: ['DECISION_EVIDENCE', 'REVISION_DIFF'],
    }
  },
}
