// A part's gate applies its rules to the items that ran. These say so.
import { pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { describeFailedSource, describePart, findPart, type PartColumns } from '../../evaluations/jobs/part.ts'

export const describePartVerdict = ({ partItems }: Partial<PartColumns>) =>
  partItems == null ? null : `This is the verdict on a part of the dataset: ${pluralize(partItems, 'item')}.`

export function listPartNotes(job: EvaluationJob) {
  const part = findPart(job)
  if (!part) return []
  const { onlyFailed } = part
  return [
    `The job is a part: ${describePart(part)}. Its gate holds for those items alone. It is never a baseline, and decides no state.`,
    describeFailedSource(part),
    onlyFailed &&
      'It is compared with no baseline, since some items that failed once pass by chance. Run the whole dataset to see whether the build is better.',
    onlyFailed?.gone && `Left out: ${pluralize(onlyFailed.gone, 'failed item')} that the dataset no longer has.`,
  ].filter((note) => typeof note === 'string')
}
