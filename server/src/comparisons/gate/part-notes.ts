// A part's gate applies its rules to the items that ran. These say so, and name the rules that none of them fell under.
import { formatQuotedList, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { describePart, findPart, type PartColumns } from '../../evaluations/jobs/part.ts'
import { parseGateRules } from '../../evaluations/jobs/stored-gate.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'

export const describePartVerdict = ({ partItems }: Partial<PartColumns>) =>
  partItems == null ? null : `This is the verdict on a part of the dataset: ${pluralize(partItems, 'item')}.`

export function listPartNotes(job: EvaluationJob) {
  const part = findPart(job)
  if (!part) return []
  const { onlyFailed } = part
  const { mustPass = '' } = parseGateRules(job)
  return [
    `The job is a part: ${describePart(part)}. Its gate holds for those items alone. It is never a baseline, and decides no state.`,
    onlyFailed &&
      'It is compared with no baseline, since some items that failed once pass by chance. Run the whole dataset to see whether the build is better.',
    onlyFailed?.gone && `Left out: ${pluralize(onlyFailed.gone, 'failed item')} that the dataset no longer has.`,
    parseSummary(job)?.mustPass?.marked === 0 &&
      `Not judged: the items marked in ${formatQuotedList([mustPass])}, since the part has none of them.`,
  ].filter((note) => typeof note === 'string')
}
