import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { EstimateReport } from '@broks-forge/sdk/client/operations'
import type { OutputOptions } from './follow-job.ts'
import { formatEstimate } from './output/estimate.ts'
import { createPainter, EXIT, printJson, printNote } from './output/terminal.ts'

export interface DryRunOptions {
  dryRun?: boolean | undefined
  /** In place of printing it. */
  takeEstimate?: (estimate: EstimateReport) => void
}

/** A dry run uses up no upload, so they are deleted here. */
export async function finishDryRun(
  client: ForgeClient,
  estimate: EstimateReport,
  { json, junit, markdown, takeEstimate }: OutputOptions & DryRunOptions,
) {
  await client.deleteUploads()
  if (takeEstimate) takeEstimate(estimate)
  else if (json) printJson(estimate)
  else process.stdout.write(formatEstimate(estimate, createPainter(process.stdout)))
  if (junit ?? markdown) printNote('A dry run has no results, so no report was written.')
  return EXIT.PASS
}
