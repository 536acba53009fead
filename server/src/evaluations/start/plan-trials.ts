import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import { DEFAULT_MAX_TRIALS, type jobOptionsSchema } from '@broks-forge/sdk/schema/job'
import type * as z from 'zod'

const MAX_RUNS = 10_000_000

type TrialOptions = Pick<z.output<typeof jobOptionsSchema>, 'trials' | 'autoTrials' | 'maxTrials'>

/** The trials that a job starts with, and the most that it may come to have. A derived job has its source's. */
export function planTrials({ trials, autoTrials, maxTrials }: TrialOptions, items: number, isDerived: boolean) {
  const planned = items * trials
  if (planned > MAX_RUNS)
    throw new ForgeError('TOO_LARGE', `A job may have at most ${formatCount(MAX_RUNS)} runs, items times trials.`)
  if (isDerived) return { trials, planned, maxTrials: maxTrials ?? null }
  if (autoTrials && trials > 1) throw badInput('Give either trials or autoTrials, and not both.', 'trials')
  if (!autoTrials && maxTrials !== undefined) throw badInput('maxTrials needs autoTrials.', 'maxTrials')
  const most = Math.min(maxTrials ?? DEFAULT_MAX_TRIALS, Math.floor(MAX_RUNS / items))
  return { trials, planned, maxTrials: autoTrials ? most : null }
}
