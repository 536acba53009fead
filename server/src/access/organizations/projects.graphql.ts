import { badInput } from '@broks-forge/sdk/errors'
import { Prisma } from '../../../generated/prisma/client.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../../platform/graphql/paging.ts'
import { visibleProjectsSql } from '../authorize.ts'
import { Organization } from './organizations.graphql.ts'
import { loadOrganization } from './organizations.ts'
import { createProject, deleteProject, findProject, updateProject } from './projects.ts'

export const PROJECT_REFERENCE = "A project's id, its slug, or `organization/project`."

export const Project = builder.prismaObject('Project', {
  description: 'Holds agents, prompts, datasets, profiles and their evaluations.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `project:${id}` }),
    name: t.exposeString('name'),
    slug: t.exposeString('slug'),
    url: t.string({
      description: 'Its page in the web app.',
      resolve: ({ id }, _args, ctx) => `${ctx.baseUrl}/open/project:${id}`,
    }),
    description: t.exposeString('description', { nullable: true }),
    retentionDays: t.exposeInt('retentionDays', {
      nullable: true,
      description:
        "How long runs' texts and spans are kept. Null is for ever. A live release's baseline is kept whole.",
    }),
    revision: t.exposeInt('revision', { description: 'Send it with an edit. A stale one is a CONFLICT.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    organization: t.field({
      type: Organization,
      resolve: (project, _args, ctx) => loadOrganization(ctx, project.organizationId),
    }),
  }),
})
const ProjectConnection = defineConnection(Project)
registerNode('project', 'Project', findProject)

builder.prismaObjectField(Organization, 'projects', (t) =>
  t.field({
    type: ProjectConnection,
    args: pageArgs(t.arg),
    resolve: ({ id }, args, ctx) =>
      pageNewestFirst(ctx, args, 'Project', Prisma.sql`"organizationId" = ${id}::uuid AND ${visibleProjectsSql(ctx)}`),
  }),
)

builder.queryFields((t) => ({
  project: t.field({
    type: Project,
    nullable: true,
    description: 'By id or by slug.',
    args: { id: t.arg.id(), slug: t.arg.string({ description: 'Or `organization/project`.' }) },
    resolve(_root, { id, slug }, ctx) {
      const reference = id ?? slug
      if (reference == null) throw badInput('Give an id or a slug.')
      return findProject(ctx, reference)
    },
  }),
  projects: t.field({
    type: ProjectConnection,
    description: 'Every project that the caller can see, newest first.',
    args: pageArgs(t.arg),
    resolve: (_root, args, ctx) => pageNewestFirst(ctx, args, 'Project', visibleProjectsSql(ctx)),
  }),
}))

const CreateProjectInput = builder.inputType('CreateProjectInput', {
  description: 'A new project. Its slug is made from its name.',
  fields: (t) => ({
    organizationId: t.id({ required: true }),
    name: t.string({ required: true }),
    description: t.string(),
  }),
})

const UpdateProjectInput = builder.inputType('UpdateProjectInput', {
  description: 'What is left out stays as it is.',
  fields: (t) => ({
    revision: t.int({ required: true }),
    name: t.string(),
    description: t.string(),
    retentionDays: t.int({
      description: 'Texts that are older go for good, within minutes. Null keeps them for ever.',
    }),
  }),
})

builder.mutationFields((t) => ({
  createProject: t.field({
    type: Project,
    description: 'Needs ADMIN.',
    args: { input: t.arg({ type: CreateProjectInput, required: true }) },
    resolve: (_root, { input }, ctx) => createProject(ctx, input.organizationId, input),
  }),
  updateProject: t.field({
    type: Project,
    description: 'Needs ADMIN.',
    args: { id: t.arg.id({ required: true }), input: t.arg({ type: UpdateProjectInput, required: true }) },
    resolve: (_root, { id, input }, ctx) => updateProject(ctx, id, input),
  }),
  deleteProject: t.field({
    type: Project,
    description: 'Its keys stop working and its running jobs stop. It is erased after 30 days. Needs ADMIN.',
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => deleteProject(ctx, id),
  }),
}))
