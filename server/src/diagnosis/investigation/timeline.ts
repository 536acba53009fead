// What happened around a job, in order.
import { happenedAt } from '../../record/job-sql.ts'
import { precedentId } from '../../record/precedents/precedents.ts'
import { say, compact, type Statement } from '../statements.ts'
import type { InvestigationFacts } from './investigation-facts.ts'
import { sayDecision, sayOutcome } from './record-statements.ts'

export const EVENT_KINDS = {
  DECISION: 'A promotion or a rollback of its agent or prompt, in the days before.',
  DATASET_CHANGE: 'A new version of its dataset or its metrics, in the days before.',
  PRECEDENT: 'One of its closest precedents.',
  LAST_GOOD_JOB: 'The job that it dropped from, or else the last of its agent and dataset that was not troubled.',
  JOB: 'The job itself.',
  LATER_DECISION: 'A decision since, on something that it pinned.',
}

export interface TimelineEvent extends Statement {
  at: Date
  kind: keyof typeof EVENT_KINDS
}

const DAY_MS = 86_400_000
export const listPinnedDecisions = ({ pinned }: InvestigationFacts) =>
  pinned
    .flatMap(({ artifact, decisions }) =>
      decisions.map((decision) => ({ artifact, decision, ...sayDecision(artifact.name, decision) })),
    )
    .sort((a, b) => a.decision.createdAt.getTime() - b.decision.createdAt.getTime())

export const isRecent = (file: InvestigationFacts, at: Date) =>
  at <= file.at && file.at.getTime() - at.getTime() <= file.relatedDays * DAY_MS

const toEvent = (at: Date, kind: TimelineEvent['kind'], told: Statement): TimelineEvent => ({ at, kind, ...told })

export function computeTimeline(file: InvestigationFacts): TimelineEvent[] {
  const { job, id, at, title, lastGood, precedents } = file
  const decisions = listPinnedDecisions(file).flatMap(
    ({ artifact, decision: { createdAt, versionNumber }, text, basis, references }): TimelineEvent | [] => {
      const earlier = artifact.kind === 'AGENT' || artifact.kind === 'PROMPT' ? 'DECISION' : 'DATASET_CHANGE'
      if (earlier === 'DATASET_CHANGE' && versionNumber === 1 && createdAt <= at) return []
      return createdAt > at || isRecent(file, createdAt)
        ? { at: createdAt, kind: createdAt > at ? 'LATER_DECISION' : earlier, text, basis, references }
        : []
    },
  )
  const past = precedents.closest.map(({ title: its, precedent }) => {
    const { id: uuid, at: time, cause } = precedent.earlier
    const told = say(`${its}: ${cause?.words ?? 'troubled'}.`, precedentId(precedent), `evaluation:${uuid}`)
    return toEvent(new Date(time), 'PRECEDENT', told)
  })
  const good = lastGood && toEvent(happenedAt(lastGood.job), 'LAST_GOOD_JOB', sayOutcome(lastGood.job, lastGood.title))
  const own = toEvent(at, 'JOB', say(`${sayOutcome(job, title).text} ${file.isTroubled ? file.reason : ''}`.trim(), id))
  return compact([...decisions, ...past, good, own]).sort((a, b) => a.at.getTime() - b.at.getTime())
}
