// Where one item broke, from its results across an agent's jobs.

export const BLAME_STATUSES = {
  BROKEN: 'It passed, and now fails.',
  FIXED: 'It failed, and now passes.',
  FLAKY: 'It has both passed and failed with nothing changed, so no change is to blame.',
  PASSING: 'No answer to it has failed.',
  NEVER_PASSED: 'Every answer to it has failed.',
  UNMEASURED: "None of this agent's answers to it has been scored.",
}

/** The item's answers in one job. A call that errored is no answer, and says nothing of whether a version gets the item right. */
export interface Appearance {
  jobId: string
  /** Equal for two jobs that pinned the same, as far as this item goes. */
  setup: string
  passed: number
  failed: number
}

const passes = ({ failed }: Appearance) => failed === 0

/** `history` is oldest first. With `upTo`, a job's id, it tells how things stood at that job. */
export function deriveBlame<Entry extends Appearance>(history: Entry[], upTo?: string) {
  const isScored = ({ passed, failed }: Appearance) => passed + failed > 0
  const end = history.findIndex(({ jobId }) => jobId === upTo)
  const known = (end < 0 ? history : history.slice(0, end + 1)).filter(isScored)
  const verdict = (status: keyof typeof BLAME_STATUSES, lastPassed?: Entry, broke?: Entry) => ({
    status,
    lastPassed,
    broke,
  })
  const latest = known.at(-1)
  if (!latest) return verdict('UNMEASURED')

  const flips = (entry: Entry | undefined) => {
    const alike = history.filter(({ setup }) => setup === entry?.setup)
    return alike.some(({ passed }) => passed > 0) && alike.some(({ failed }) => failed > 0)
  }
  const lastFailure = known.findLastIndex((entry) => !passes(entry))
  if (lastFailure < 0) return verdict('PASSING')
  const lastPass = known.slice(0, lastFailure).findLastIndex(passes)
  const [lastPassed, broke] = [known[lastPass], known[lastPass + 1]]
  // If the last pass is flaky, the change after it is no more to blame than if the failure were.
  if (flips(broke) || flips(lastPassed) || flips(latest))
    return verdict(passes(latest) && !flips(latest) ? 'FIXED' : 'FLAKY')
  if (!lastPassed) return verdict(passes(latest) ? 'FIXED' : 'NEVER_PASSED')
  return verdict(passes(latest) ? 'FIXED' : 'BROKEN', lastPassed, broke)
}
