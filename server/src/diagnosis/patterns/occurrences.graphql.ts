import { formatCount } from '@broks-forge/sdk/format'
import { PROJECT_REFERENCE } from '../../access/organizations/projects.graphql.ts'
import { EvaluationJobConnection } from '../../evaluations/jobs/jobs.graphql.ts'
import { RUN_BUDGET } from '../../evaluations/reads/unpassed-runs.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { pageArgs } from '../../platform/graphql/connections.ts'
import { pageJobIds } from '../../evaluations/jobs/job-lists.ts'
import { OCCURRENCE_RULES } from './occurrence-rules.ts'
import { loadOccurrences } from './occurrences.ts'
import { PatternType } from './patterns.graphql.ts'

builder.objectFields(PatternType, (t) => {
  const project = () => t.arg.id({ description: `${PROJECT_REFERENCE} Without it, all of the caller's.` })
  return {
    occurrenceRule: t.string({
      nullable: true,
      description: 'Which jobs count as showing it. Null where they are not counted, as for a remedy.',
      resolve: ({ key }) => OCCURRENCE_RULES[key]?.words,
    }),
    occurrenceCount: t.int({
      nullable: true,
      description: `The caller's ended jobs that show it. Null where it has no \`occurrenceRule\`, or is read from failed runs and the jobs with any hold over ${formatCount(RUN_BUDGET.failed)} of those or ${formatCount(RUN_BUDGET.scanned)} runs.`,
      args: { project: project() },
      resolve: async ({ key }, args, ctx) =>
        (await loadOccurrences(ctx, { key, project: args.project ?? null }))?.length,
    }),
    occurrences: t.field({
      type: EvaluationJobConnection,
      nullable: true,
      description: 'Those jobs, newest first.',
      args: { project: project(), ...pageArgs(t.arg) },
      async resolve({ key }, args, ctx) {
        const ids = await loadOccurrences(ctx, { key, project: args.project ?? null })
        return ids && pageJobIds(ctx, args, ids)
      },
    }),
  }
})
