import { Project, PROJECT_REFERENCE } from '../access/organizations/projects.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { createDemo } from './demo.ts'

builder.mutationField('createDemo', (t) =>
  t.field({
    type: Project,
    description:
      'Fills a new or empty project by running the example agent through five builds: an improvement, a regression, ' +
      'an outage and a rollback. It takes a few seconds.',
    args: { project: t.arg.id({ required: true, description: PROJECT_REFERENCE }) },
    resolve: (_root, { project }, ctx) => createDemo(ctx, project),
  }),
)
