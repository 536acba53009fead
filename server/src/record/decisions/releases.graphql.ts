import { Agent } from '../../agents/agents.graphql.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pagedList } from '../../platform/graphql/connections.ts'
import { Version } from '../../versions/interfaces.graphql.ts'
import { DecisionType } from './decisions.graphql.ts'
import { loadLiveRelease, loadReleaseParts, loadReleases, type Release } from './releases.ts'

const ReleaseType = builder.objectRef<Release>('Release').implement({
  description: 'An agent version, its model and a prompt version that were live together.',
  fields: (t) => ({
    agentVersion: t.field({
      type: Version,
      resolve: async (release, _args, ctx) => (await loadReleaseParts(ctx, release)).agentVersion,
    }),
    promptVersion: t.field({
      type: Version,
      nullable: true,
      description: 'Of the prompt that the agent was last promoted with, or else that of its first job. Null for none.',
      resolve: async (release, _args, ctx) => (await loadReleaseParts(ctx, release)).promptVersion,
    }),
    model: t.string({
      nullable: true,
      description: 'Null where the agent version names none.',
      resolve: async (release, _args, ctx) => (await loadReleaseParts(ctx, release)).model,
    }),
    since: t.expose('since', { type: 'DateTime' }),
    until: t.expose('until', { type: 'DateTime', nullable: true, description: 'Null while it is live.' }),
    decision: t.expose('decision', { type: DecisionType, description: 'The one that began it: by whom, and why.' }),
  }),
})

const ReleaseConnection = defineConnection(ReleaseType, { isSparse: true })

builder.objectFields(Agent, (t) => ({
  release: t.field({
    type: ReleaseType,
    description: 'The live one.',
    resolve: (agent, _args, ctx) => loadLiveRelease(ctx, agent),
  }),
  releases: pagedList(t, ReleaseConnection, 'Newest first.', async (agent, ctx) =>
    (await loadReleases(ctx, agent)).toReversed(),
  ),
}))
