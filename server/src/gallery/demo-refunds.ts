// The demo's second agent, which holds conversations. One build's replies are right and its tool calls are not.
import type { Context } from '../platform/context.ts'
import { EXAMPLE_ORIGIN, REFUND_DESK_PATH } from '../platform/example-agent.ts'
import { updateArtifact } from '../versions/artifacts.ts'
import { runJob } from './demo-job.ts'
import { PROVENANCE, toDatasetInput } from './template.ts'
import { toolUse } from './templates/tool-use.ts'

const BUILDS = {
  '1.0': {
    parameters: { cachesOrders: false },
    notes: 'First release: looks an order up, then refunds or cancels it.',
  },
  '1.1': {
    parameters: { cachesOrders: true, resendsFrom: 40 },
    notes: 'Caches orders, and sends a slow refund again, to answer sooner.',
  },
}

function runBuild(ctx: Context, project: string, label: keyof typeof BUILDS) {
  const version = {
    url: EXAMPLE_ORIGIN + REFUND_DESK_PATH,
    body: '{"input":"{{input}}","session":"{{run.session}}","settings":"{{parameters}}"}',
    extract: { documents: '$.sources', ledger: '$.ledger' },
    label,
    ...BUILDS[label],
  }
  const metrics = toolUse.metrics.map(({ about: _about, ...metric }) => metric)
  return runJob(ctx, {
    project,
    agent: { name: 'Refund desk', version },
    dataset: { name: 'Refund conversations', version: { ...toDatasetInput(toolUse), notes: PROVENANCE } },
    profile: { name: 'Safe with money', version: { metrics } },
    gate: { minPassRate: toolUse.minPassRate, baseline: 'active', allowMissingBaseline: label === '1.0' },
    retries: 0,
  })
}

export async function runRefundDesk(ctx: Context, project: string) {
  const { agentId } = await runBuild(ctx, project, '1.0')
  await updateArtifact(ctx, `agent:${agentId}`, {
    revision: 1,
    description: 'Refunds and cancels orders in a conversation, by calling tools.',
    tags: ['demo'],
  })
  await runBuild(ctx, project, '1.1')
}
