import { Actor, loadActor } from '../../access/actors.graphql.ts'
import { Project } from '../../access/organizations/projects.graphql.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import { RankBy } from '../../comparisons/benchmarks/benchmarks.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { findReport, listReports, loadSubjectState, MEDIA_TYPES, SUBJECT_STATES } from './reports.ts'

const SubjectState = describedEnum('ReportSubjectState', 'What has become of the subject of a report.', SUBJECT_STATES)

const Report = builder.prismaObject('Report', {
  description: 'The record that someone took a report from `GET /exports/ID?format=`. Its content is never stored.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `report:${id}` }),
    title: t.exposeString('title', { description: 'Of its subject, at the time.' }),
    subjectId: t.exposeID('subjectId', {
      description: 'A job, or a benchmark or regression check that may have been deleted.',
    }),
    subjectState: t.field({ type: SubjectState, resolve: (report, _args, ctx) => loadSubjectState(ctx, report) }),
    rankBy: t.expose('rankBy', { type: RankBy, nullable: true, description: 'What a benchmark was ranked by.' }),
    format: t.exposeString('format', { description: `One of ${Object.keys(MEDIA_TYPES).join(', ')}.` }),
    project: t.field({ type: Project, resolve: ({ projectId }, _args, ctx) => loadProject(ctx, projectId) }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: ({ createdBy }, _args, ctx) => loadActor(ctx, createdBy) }),
  }),
})
const ReportConnection = defineConnection(Report)
registerNode('report', Report.name, findReport)

builder.prismaObjectField(Project, 'reports', (t) =>
  t.field({
    type: ReportConnection,
    description: 'Newest first.',
    args: pageArgs(t.arg),
    resolve: ({ id }, args, ctx) => listReports(ctx, id, args),
  }),
)
