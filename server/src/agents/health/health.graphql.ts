import type { HealthCheck as Row } from '../../../generated/prisma/client.ts'
import { Actor, loadActor } from '../../access/actors.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { loadVersion } from '../../versions/versions.ts'
import { Agent, AgentVersion } from '../agents.graphql.ts'
import { checkAgentHealth, loadCurrentHealthCheck, pageHealthChecks, loadAvailability } from './health.ts'

const HealthState = describedEnum('HealthState', 'How an agent was when it was checked.', {
  UNKNOWN: 'It has not been checked, or the outbound guard refused the address.',
  HEALTHY: 'It is up.',
  DEGRADED: 'It is up, but is slow, refuses the credentials, limits requests, redirects or reports a fault.',
  UNHEALTHY: 'It cannot be reached, or says that it is down.',
})

const HealthCheck = builder.objectRef<Row>('HealthCheck').implement({
  description: 'One check of whether an agent is up. It spends no tokens.',
  fields: (t) => ({
    state: t.expose('state', { type: HealthState }),
    probe: t.exposeString('probe', { description: 'The request that decided it, such as `GET https://host/health`.' }),
    httpStatus: t.exposeInt('httpStatus', { nullable: true }),
    latencyMs: t.exposeFloat('latencyMs', { nullable: true }),
    detail: t.exposeString('detail', { nullable: true }),
    version: t.field({ type: AgentVersion, resolve: (check, _args, ctx) => loadVersion(ctx, check.versionId) }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({
      type: Actor,
      nullable: true,
      description: 'Null for a scheduled check.',
      resolve: ({ createdBy }, _args, ctx) => (createdBy ? loadActor(ctx, createdBy) : null),
    }),
  }),
})

const HealthCheckConnection = defineConnection(HealthCheck)

builder.objectFields(Agent, (t) => ({
  health: t.field({
    type: HealthState,
    description: 'The state of `lastHealthCheck`, or UNKNOWN without one.',
    resolve: async (agent, _args, ctx) => (await loadCurrentHealthCheck(ctx, agent))?.state ?? 'UNKNOWN',
  }),
  lastHealthCheck: t.field({
    type: HealthCheck,
    nullable: true,
    description: 'The newest check, if it was of the version that is active now.',
    resolve: (agent, _args, ctx) => loadCurrentHealthCheck(ctx, agent),
  }),
  availability: t.float({
    nullable: true,
    description: "The share of the last 30 days' checks that found it up, UNKNOWN ones aside. Null without any.",
    resolve: (agent, _args, ctx) => loadAvailability(ctx, agent.id),
  }),
  healthChecks: t.field({
    type: HealthCheckConnection,
    description: 'Newest first. They are kept for 30 days.',
    args: pageArgs(t.arg),
    resolve: (agent, args, ctx) => pageHealthChecks(ctx, agent.id, args),
  }),
}))

builder.mutationField('checkAgentHealth', (t) =>
  t.field({
    type: HealthCheck,
    description: "Checks an agent's active version now, and records the result.",
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => checkAgentHealth(ctx, id),
  }),
)
