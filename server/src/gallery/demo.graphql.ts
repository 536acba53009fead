import { Project, PROJECT_REFERENCE } from '../access/organizations/projects.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { createDemo } from './demo.ts'

builder.mutationField('createDemo', (t) =>
  t.field({
    type: Project,
    description:
      'Fills a new or empty project by running two example agents: an improvement, a regression, ' +
      'an outage, a rollback, and conversations with wrong tool calls. It takes a few seconds.',
    args: { project: t.arg.id({ required: true, description: PROJECT_REFERENCE }) },
    resolve: (_root, { project }, ctx) => createDemo(ctx, project),
  }),
)
