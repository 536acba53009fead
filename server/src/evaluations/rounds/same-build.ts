// A service can change behind its URL while its version stays. So a job adds to a baseline only if its results fit.
import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import type { Rounds } from '../../statistics/alpha-spending.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import type { PairedCell } from '../pairing/cells.ts'
import { computeEffect, computePValue, toDifferences, WHOLE_JOBS } from '../pairing/verdict.ts'
import { isSteady } from './trial-noise.ts'

/** For a job that nobody named. Noise moves items both ways, and an edit mostly moves them one way. */
export function looksLikeRepeat(cells: PairedCell[]) {
  const directions = new Set(toDifferences(cells).flatMap(({ value }) => Math.sign(value) || []))
  return directions.size === 0 || (directions.size === 2 && computePValue(cells) >= ALPHA)
}

/** For a top-up, whose trials would then lower the bar for every later build. */
export function isWorseThanRelease({ cells, rounds }: { cells: PairedCell[]; rounds?: Rounds | undefined }) {
  const { verdict, delta } = computeEffect(cells, { ...WHOLE_JOBS, margin: 1, rounds })
  return verdict === 'REGRESSED' || ((delta ?? 0) <= -DEFAULT_MARGIN / 2 && isSteady(cells, 'after'))
}
