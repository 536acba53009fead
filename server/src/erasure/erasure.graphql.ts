import { hasRoleAtLeast, requirePrincipal } from '../access/authorize.ts'
import { Project } from '../access/organizations/projects.graphql.ts'
import { EvaluationJob } from '../evaluations/jobs/jobs.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { Artifact } from '../versions/interfaces.graphql.ts'
import { erase } from './erase.ts'
import { previewErasure, type PreviewedErasure } from './preview.ts'
import { loadStorageUsage, type StorageUsage } from './storage-usage.ts'

const TARGET = 'Of a dataset, agent, prompt, profile, job, imported baseline, project or organization, deleted or not.'
const ROLE = 'Needs ADMIN, or OWNER for an organization.'

const ErasurePreview = builder.objectRef<PreviewedErasure>('ErasurePreview').implement({
  description: 'What `erase` would destroy now. The numbers count what would lose its texts, or be deleted.',
  fields: (t) => ({
    targetId: t.exposeID('targetId'),
    name: t.exposeString('name'),
    goes: t.exposeStringList('goes', { description: 'In words.' }),
    stays: t.exposeStringList('stays', { description: 'In words, with other datasets that have the same inputs.' }),
    projects: t.exposeInt('projects'),
    artifacts: t.exposeInt('artifacts', { description: 'With the datasets that were copied from it.' }),
    versions: t.exposeInt('versions'),
    items: t.exposeInt('items'),
    jobs: t.exposeInt('jobs', { description: 'With those that retried, re-scored or reused them.' }),
    runningJobs: t.exposeInt('runningJobs', { description: 'Those that would be cancelled first.' }),
    runs: t.exposeInt('runs'),
    spans: t.exposeInt('spans'),
    baselines: t.exposeInt('baselines', { description: 'Imported ones.' }),
    secrets: t.exposeInt('secrets', { description: 'Without the copies that jobs took, which go with those jobs.' }),
  }),
})

builder.queryField('erasurePreview', (t) =>
  t.field({
    type: ErasurePreview,
    description: `What \`erase\` would destroy, and what would stay. ${ROLE}`,
    args: { id: t.arg.id({ required: true, description: TARGET }) },
    resolve: (_root, { id }, ctx) => previewErasure(ctx, id),
  }),
)

builder.mutationField('erase', (t) =>
  t.id({
    description:
      'Destroys its texts for good, wherever they were copied, and gives its id when nothing is left. ' +
      `It goes on if the caller leaves, and a repeat waits for it. ${ROLE}`,
    args: { id: t.arg.id({ required: true, description: TARGET }) },
    resolve: (_root, { id }, ctx) => erase(ctx, id),
  }),
)

builder.interfaceField(Artifact, 'erasedAt', (t) =>
  t.expose('erasedAt', { type: 'DateTime', nullable: true, description: 'Its name and contents are gone since.' }),
)

builder.prismaObjectFields(EvaluationJob, (t) => ({
  erasedAt: t.expose('erasedAt', {
    type: 'DateTime',
    nullable: true,
    description: "Since then its runs' texts read `[erased]`, and it has no spans or tool calls. Its counts stay.",
  }),
  expiredAt: t.expose('expiredAt', {
    type: 'DateTime',
    nullable: true,
    description: "As `erasedAt`, for a job that outlived its project's `retentionDays`. Its texts read `[expired]`.",
  }),
}))

const StorageType = builder.objectRef<StorageUsage>('Storage').implement({
  description: "About how many bytes a project's rows take in the database, after compression.",
  fields: (t) => ({
    itemBytes: t.exposeFloat('itemBytes', { description: 'Of every dataset version.' }),
    fileBytes: t.exposeFloat('fileBytes', { description: 'Of the files that items refer to, each once.' }),
    runBytes: t.exposeFloat('runBytes', { description: 'With those of imported baselines.' }),
    spanBytes: t.exposeFloat('spanBytes'),
    totalBytes: t.float({
      resolve: ({ itemBytes, fileBytes, runBytes, spanBytes }) => itemBytes + fileBytes + runBytes + spanBytes,
    }),
  }),
})

builder.prismaObjectField(Project, 'storage', (t) =>
  t.field({
    type: StorageType,
    nullable: true,
    description: 'Null below ADMIN, since it counts the jobs of private agents. It reads a row for each run and item.',
    resolve: ({ id, organizationId }, _args, ctx) =>
      hasRoleAtLeast(requirePrincipal(ctx).roles.get(organizationId), 'ADMIN') ? loadStorageUsage(ctx, id) : null,
  }),
)
