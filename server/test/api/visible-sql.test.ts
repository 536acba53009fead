import { expect, test } from 'vitest'
import { organizationIdsWithRole, ROLES, visibleProjectsSql } from '../../src/access/authorize.ts'
import { findInvitation } from '../../src/access/node-lookups.ts'
import { listOpenInvitations } from '../../src/access/organizations/invitations.ts'
import { findOrganization, listOrganizations } from '../../src/access/organizations/organizations.ts'
import { findProject } from '../../src/access/organizations/projects.ts'
import { findCheck, listChecks } from '../../src/comparisons/regression-checks.ts'
import { findReport, listReports } from '../../src/insights/reports/reports.ts'
import { groupBy } from '../../src/platform/graphql/loaders.ts'
import { pageNewestFirst } from '../../src/platform/graphql/paging.ts'
import { newUuid } from '../../src/platform/ids.ts'
import { visibleArtifacts } from '../../src/versions/artifacts.ts'
import { visibleArtifactsSql } from '../../src/versions/visible-sql.ts'
import { useForge } from '../support/forge.ts'

const forge = useForge({ worker: 'none' })

const bare = (id) => id.split(':')[1]
const made = { createdBy: 'test', updatedBy: 'test' }

/** Projects and artifacts of every sort in two organizations, and callers of every sort. */
async function seed() {
  const { prisma } = forge.server.services
  const [home, abroad] = [bare((await forge.tenant()).organization), bare((await forge.tenant()).organization)]
  const [me, other] = [bare((await forge.person()).userId), bare((await forge.person()).userId)]
  const projects = [
    { organizationId: home },
    { organizationId: home },
    { organizationId: home, deletedAt: new Date() },
    { organizationId: abroad },
  ].map((project) => ({ id: newUuid(), name: 'p', slug: newUuid(), ...project, ...made }))
  const artifacts = projects.flatMap(({ id: projectId, organizationId }) =>
    ['PROJECT', 'PRIVATE'].flatMap((visibility) =>
      [me, other, null].flatMap((ownerId) =>
        [null, new Date()].map((deletedAt) => {
          const named = { id: newUuid(), kind: 'AGENT', name: 'a', slug: newUuid() }
          return { ...named, projectId, organizationId, visibility, ownerId, deletedAt, ...made }
        }),
      ),
    ),
  )
  await prisma.project.createMany({ data: projects })
  await prisma.artifact.createMany({ data: artifacts })

  const principals = [
    { userId: me, projectId: null, roles: new Map() },
    ...ROLES.flatMap((role) => [
      { userId: me, projectId: null, roles: new Map([[home, role]]) },
      { userId: me, projectId: null, roles: new Map(Object.entries({ [home]: role, [abroad]: 'ADMIN' })) },
      { userId: null, projectId: projects[0].id, roles: new Map([[home, role]]) },
    ]),
  ]
  return { home, abroad, projects, artifacts, principals }
}

test('the SQL condition and the Prisma filter show each caller the same artifacts', async () => {
  const { prisma } = forge.server.services
  const { artifacts, principals } = await seed()
  const sizes = new Set()
  for (const principal of principals) {
    const ctx = { principal }
    const wanted = await prisma.artifact.findMany({
      where: visibleArtifacts(ctx),
      select: { id: true },
      orderBy: { id: 'asc' },
    })
    const condition = visibleArtifactsSql(ctx, 'a')
    expect(await prisma.$queryRaw`SELECT id FROM "Artifact" a WHERE ${condition} ORDER BY id`).toEqual(wanted)
    const hidden = await prisma.$queryRaw`SELECT id FROM "Artifact" a WHERE NOT ${condition}`
    expect(hidden).toHaveLength(artifacts.length - wanted.length)
    sizes.add(wanted.length)
  }
  expect([...sizes].sort((a, b) => a - b)).toEqual([0, 6, 12, 16, 24, 28, 36])
})

/** A job for each agent, with checks and reports that pair it with the next job of its project. */
async function seedJobs({ prisma }, artifacts) {
  for (const [projectId, agents] of groupBy(artifacts, (agent) => agent.projectId)) {
    const place = { projectId, organizationId: agents[0].organizationId }
    const content = { kind: 'AGENT', number: 1, content: {}, fingerprint: '', createdBy: 'test' }
    const versions = agents.map(({ id }) => ({ id: newUuid(), artifactId: id, ...content }))
    const options = { pins: {}, gate: {}, concurrency: 1, trials: 1, retries: 0, timeoutMs: 1, planned: 0 }
    const jobs = versions.map(({ id, artifactId }) => ({
      id: newUuid(),
      agentId: artifactId,
      agentVersionId: id,
      datasetVersionId: id,
      requestHash: '',
      correlationId: '',
      ...options,
      ...place,
      ...made,
    }))
    const pairs = jobs.map(({ id }, index) => ({ id, baselineId: jobs[(index + 5) % jobs.length].id }))
    const checks = pairs.map(({ id, baselineId }) => ({ candidateId: id, baselineId, name: 'c', rules: {}, ...made }))
    const reports = [{}, ...pairs.flatMap(({ id, baselineId }) => [{ jobId: id }, { jobId: id, baselineId }])]
    const report = { subjectId: '', title: 'r', format: 'csv', createdBy: 'test' }
    await prisma.version.createMany({ data: versions })
    await prisma.evaluationJob.createMany({ data: jobs })
    await prisma.regressionCheck.createMany({ data: checks.map((row) => ({ id: newUuid(), ...place, ...row })) })
    await prisma.report.createMany({ data: reports.map((row) => ({ id: newUuid(), ...place, ...report, ...row })) })
  }
}

test('a list, which is SQL, has the rows that a look-up by id finds, which is a Prisma filter', async () => {
  const { services } = forge.server
  const { prisma } = services
  const { home, abroad, projects, artifacts, principals } = await seed()
  await seedJobs(services, artifacts)
  await prisma.organization.update({ where: { id: abroad }, data: { deletedAt: new Date() } })
  const [past, future] = [new Date(0), new Date(Date.now() + 60_000)]
  const invitations = [home, abroad].flatMap((organizationId) =>
    [{ expiresAt: future }, { expiresAt: past }, { expiresAt: future, closedAt: past }].map((state) => ({
      id: newUuid(),
      organizationId,
      email: 'a@example.com',
      role: 'VIEWER',
      sha256: newUuid(),
      createdBy: 'test',
      ...state,
    })),
  )
  await prisma.invitation.createMany({ data: invitations })

  const all = { first: 500 }
  const inProjects = (list) => (ctx) => projects.map(({ id }) => list(ctx, id, all))
  // The resolver lets only a person who is an ADMIN list invitations.
  const administered = (ctx) => (ctx.principal.userId ? organizationIdsWithRole(ctx, 'ADMIN') : [])
  const kinds = [
    ['project', 'project', findProject, (ctx) => [pageNewestFirst(ctx, all, 'Project', visibleProjectsSql(ctx))]],
    ['org', 'organization', findOrganization, (ctx) => [listOrganizations(ctx, all)]],
    [
      'invitation',
      'invitation',
      findInvitation,
      (ctx) => administered(ctx).map((id) => listOpenInvitations(ctx, id, all)),
    ],
    ['regression-check', 'regressionCheck', findCheck, inProjects(listChecks)],
    ['report', 'report', findReport, inProjects(listReports)],
  ]
  for (const [prefix, model, find, list] of kinds) {
    const rows = await prisma[model].findMany({ orderBy: { id: 'asc' } })
    const sizes = new Set()
    for (const principal of principals) {
      const ctx = { ...services, principal, loaders: new Map() }
      const found = (await Promise.all(rows.map(({ id }) => find(ctx, `${prefix}:${id}`)))).filter(Boolean)
      const pages = await Promise.all(list(ctx).map((page) => page.rows()))
      const listed = pages.flatMap(({ nodes }) => nodes.map(({ id }) => id))
      expect(listed.sort(), prefix).toEqual(found.map(({ id }) => id))
      sizes.add(found.length)
    }
    expect(sizes.size, prefix).toBeGreaterThan(1)
  }
})
