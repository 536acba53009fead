// The items that show a job's cause best, each beside its earlier answer where there is one.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { createComparedItemList, type ComparedItem } from '../../comparisons/items/items.ts'
import { findRun, type RunRow } from '../../evaluations/runs/runs.ts'
import { parseRunNumber } from '../../evaluations/runs/numbering.ts'
import type { Context } from '../../platform/context.ts'
import { splitChildUuid } from '../../platform/ids.ts'
import { countSameFailures, type RootCause } from '../root-cause/root-cause.ts'

const MAX_EXAMPLES = 2

export interface Example {
  run: RunRow
  compared: ComparedItem | null
}

/** In the order of the findings. An item that got worse comes before one that was as wrong before. */
function pickExamples(job: EvaluationJob, { findings, analysis }: RootCause) {
  const all = findings.flatMap(({ examples }) =>
    examples.map((id) => ({ id, ...parseRunNumber(job, (splitChildUuid(id)?.number ?? 1) - 1) })),
  )
  const ofOtherItems = all.filter(({ sequence }, index) => all.findIndex((one) => one.sequence === sequence) === index)
  const gotWorse = (sequence: number) =>
    Number(analysis?.contrast?.verdict === 'REGRESSED' && analysis.regressed.has(sequence))
  return ofOtherItems.sort((a, b) => gotWorse(b.sequence) - gotWorse(a.sequence)).slice(0, MAX_EXAMPLES)
}

export async function loadExamples(ctx: Context, job: EvaluationJob, rootCause: RootCause): Promise<Example[]> {
  const comparison = countSameFailures(job, rootCause) === null && rootCause.analysis?.comparison
  const examples = await Promise.all(
    pickExamples(job, rootCause).map(async ({ id, sequence }) => {
      const [run, [item]] = await Promise.all([
        findRun(ctx, id),
        comparison ? createComparedItemList(ctx, comparison, { key: String(sequence) }).load(1, 0) : [],
      ])
      return run ? [{ run, compared: item?.before ? item : null }] : []
    }),
  )
  return examples.flat()
}
