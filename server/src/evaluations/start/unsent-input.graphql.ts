import { DatasetVersion } from '../../datasets/datasets.graphql.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { requireVersion } from '../../versions/versions.ts'
import { explainUnsentInput } from './unsent-input.ts'

builder.objectField(DatasetVersion, 'unsentInput', (t) =>
  t.string({
    nullable: true,
    description: "Why a job of this agent and prompt would not send the items' input. Null if it would.",
    args: { agentVersionId: t.arg.id({ required: true }), promptVersionId: t.arg.id() },
    async resolve(dataset, { agentVersionId, promptVersionId }, ctx) {
      const agent = await requireVersion(ctx, agentVersionId, 'VIEWER', 'AGENT')
      const prompt = promptVersionId ? await requireVersion(ctx, promptVersionId, 'VIEWER', 'PROMPT') : undefined
      return explainUnsentInput({ dataset, agent, prompt })
    },
  }),
)
