// The answers of one lane that wait for judges, and that the database lacks or holds an older state of.
import type { FinishedRun } from '../run/finished-run.ts'
import type { ClaimedRun } from './claimed-run.ts'

/** A judge that is quicker than this spares the answer a write of its own. */
export const STORE_AFTER_MS = 150

export class UngradedAnswers {
  /** With the time since which each has waited. */
  readonly #unstored = new Map<ClaimedRun, number>()

  get size() {
    return this.#unstored.size
  }

  add(work: ClaimedRun) {
    if (!this.#unstored.has(work)) this.#unstored.set(work, performance.now())
  }

  delete(work: ClaimedRun) {
    this.#unstored.delete(work)
  }

  /** Takes out those that are due, as JSON of about `length` characters at most. */
  take(length: number, isEnding: boolean) {
    const taken: { work: ClaimedRun; json: string }[] = []
    const dueBefore = performance.now() - (isEnding ? 0 : STORE_AFTER_MS)
    for (const [work, since] of this.#unstored) {
      if (since > dueBefore || length <= 0) break
      const run = work.ungraded as FinishedRun
      const { costUsd, judgeCostUsd } = run
      const json = JSON.stringify({ position: work.position, run: JSON.stringify(run), costUsd, judgeCostUsd })
      length -= json.length
      taken.push({ work, json })
      this.#unstored.delete(work)
    }
    return taken
  }
}
