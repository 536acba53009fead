// What a lane and the runs that it starts know of each other.
import type { Item } from '../../../datasets/items/item.ts'
import type { FinishedRun } from '../run/finished-run.ts'
import type { Allocation } from './reply-memory.ts'

/** A claimed position. */
export interface ClaimedRun {
  position: number
  item: Item
  memory: Allocation
  /** Whether an earlier holder of the lane has stored an answer for it. */
  hasStoredAnswer: boolean
  /** Whether the agent may have been called for it already, so that its trace may hold another call's spans. */
  wasCalled: boolean
  /** It has cost something and failed, so its further calls are more than the budget reserved for it. */
  hasPaidFailure?: boolean
  /** Its run so far, once only spans, judges and scorers are left. */
  ungraded?: FinishedRun | undefined
}

/** What a lane lends to its runs. */
export interface LaneControl {
  /** Aborts calls that are in flight. */
  halt: AbortSignal
  /** Aborts waits, and lets calls that are in flight finish. */
  windDown: AbortSignal
  holdsLease(): boolean
  /** Whether the lane would start another run if it had a free slot. */
  hasMoreWork(): boolean
  /** Lends the run's slot to another while it waits. */
  lendSlot<Result>(waiting: Promise<Result>): Promise<Result>
  /** Counts a call's cost, whatever becomes of its run. */
  pay(costUsd: number): void
  /** Has `work.ungraded` stored soon, unless the run finishes first. */
  storeAnswer(work: ClaimedRun): void
}

/** The run was given up without a verdict on the agent, and its position stays claimed. */
export class RunAbandoned extends Error {}
