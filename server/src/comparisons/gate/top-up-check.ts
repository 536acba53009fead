import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { findTopUpFault } from '../../evaluations/baselines/baseline-pool.ts'
import type { PairedCounts } from '../../evaluations/pairing/pairing.ts'
import { countSideTrials } from '../../evaluations/rounds/trial-noise.ts'
import { countFinishedRuns, type OutcomeCounts } from '../../evaluations/summaries/rates.ts'
import type { ComparisonFindings } from '../findings.ts'
import { describeEffect, joinSentences } from '../wording.ts'
import type { GateCheckResult } from './checks.ts'

/** In place of a verdict against the baseline: whether a top-up is added to it. */
export function checkTopUp(counts: OutcomeCounts, paired: PairedCounts, findings: ComparisonFindings): GateCheckResult {
  const [name, fault] = ['Top-up', findTopUpFault(counts, paired)]
  if (fault === 'OVERTAKEN') {
    const fact = 'It is not added to the baseline, since a later job called the same URL before it had completed.'
    return { name, outcome: 'UNDECIDED', reason: `${fact} Another build may have answered, so top up again.`, fact }
  }
  if (fault === 'GAPS') {
    const fact = `It is not added to the baseline, since ${formatCount(counts.errored + counts.unscored)} of its ${pluralize(countFinishedRuns(counts), 'run')} errored or are unscored.`
    return { name, outcome: 'UNDECIDED', reason: `${fact} Mend the cause, and top up again.`, fact }
  }
  if (fault === 'WORSE') {
    const fact = joinSentences('It is not added to the baseline, since it did worse.', describeEffect(findings))
    const advice =
      'Check which build the agent is running. If it is the same, the baseline was lucky: promote this job.'
    return { name, outcome: 'FAIL', reason: `${fact} ${advice}`, fact }
  }
  const [had, added] = [countSideTrials(paired.cells, 'before'), countSideTrials(paired.cells, 'after')]
  const reason = `It adds ${pluralize(added, 'trial')} of each item to the baseline, which had ${formatCount(had)}.`
  return { name, outcome: 'PASS', reason }
}
