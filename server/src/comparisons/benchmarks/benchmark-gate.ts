// A benchmark passes if every job does. The best of many jobs could pass a gate by luck, and would hide a broken one.
import type { Benchmark } from '../../../generated/prisma/client.ts'
import { loadJobSetup } from '../../evaluations/baselines/job-setup.ts'
import type { Context } from '../../platform/context.ts'
import { combineChecks } from '../gate/checks.ts'
import { loadVisibleGate } from '../gate/visible-gate.ts'
import { loadBenchmarkJobs } from './benchmarks.ts'
import { findEntryDifferences } from './differences.ts'

export async function loadLabelledJobs(ctx: Context, benchmark: Benchmark) {
  const jobs = await loadBenchmarkJobs(ctx, benchmark.id)
  const { labels } = findEntryDifferences(benchmark.axis, await Promise.all(jobs.map((job) => loadJobSetup(ctx, job))))
  return jobs.map((job, index) => ({ job, label: labels[index] as string }))
}

export async function loadBenchmarkGate(ctx: Context, benchmark: Benchmark) {
  const entries = await Promise.all(
    (await loadLabelledJobs(ctx, benchmark)).map(async ({ job, label }) => {
      const { outcome, reasons, notes } = await loadVisibleGate(ctx, job)
      return { check: { name: label, outcome, reason: `${label}: ${reasons[0]}` }, label, notes }
    }),
  )
  // A note that holds for every job is said once.
  const notes = [...new Set(entries.flatMap((entry) => entry.notes))].flatMap((note) => {
    const noted = entries.filter((entry) => entry.notes.includes(note))
    return noted.length === entries.length ? note : noted.map(({ label }) => `${label}: ${note}`)
  })
  const verdict = combineChecks(entries.map(({ check }) => check))
  return { ...verdict, notes, reasons: [...verdict.reasons, ...notes] }
}
