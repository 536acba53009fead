import type { GateRules } from '@broks-forge/sdk/schema/job'
import { gateRuleFields } from '../../evaluations/jobs/gate-rules.graphql.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { parseGateRules } from '../../evaluations/jobs/stored-gate.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import type { GateCheckResult, GateVerdict } from './checks.ts'
import { loadVisibleGate } from './visible-gate.ts'

const GateOutcome = describedEnum('GateOutcome', 'What a CI job should do.', {
  PASS: 'Every rule is met.',
  FAIL: 'A rule is broken.',
  UNDECIDED: 'No rule is broken, but one cannot be judged: data is missing, or the result could be noise.',
})

const GateCheck = builder.objectRef<GateCheckResult>('GateCheck').implement({
  description: 'One rule of a gate, judged.',
  fields: (t) => ({
    name: t.exposeString('name'),
    outcome: t.expose('outcome', { type: GateOutcome }),
    reason: t.exposeString('reason'),
  }),
})

export const Gate = builder.objectRef<GateVerdict & GateRules & { notes?: string[] }>('Gate').implement({
  description: 'What had to be met, and whether it was. A rule that was not set is null.',
  fields: (t) => ({
    outcome: t.expose('outcome', { type: GateOutcome }),
    reasons: t.exposeStringList('reasons', { description: 'Of each check, and then the notes.' }),
    notes: t.stringList({
      description:
        'Of a job: the columns that it used, how lists were read, and anything that was not sent or checked.',
      resolve: ({ notes = [] }) => notes,
    }),
    checks: t.expose('checks', { type: [GateCheck], description: 'Failed ones first, then undecided ones.' }),
    ...gateRuleFields(t),
  }),
})

builder.prismaObjectField(EvaluationJob, 'gate', (t) =>
  t.field({
    type: Gate,
    resolve: async (job, _args, ctx) => ({ ...parseGateRules(job), ...(await loadVisibleGate(ctx, job)) }),
  }),
)
