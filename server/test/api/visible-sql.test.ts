import { expect, test } from 'vitest'
import { ROLES } from '../../src/access/authorize.ts'
import { newUuid } from '../../src/platform/ids.ts'
import { visibleArtifacts } from '../../src/versions/artifacts.ts'
import { visibleArtifactsSql } from '../../src/versions/visible-sql.ts'
import { useForge } from '../support/forge.ts'

const forge = useForge({ worker: 'none' })

const bare = (id) => id.split(':')[1]
const made = { createdBy: 'test', updatedBy: 'test' }

test('the SQL condition and the Prisma filter show each caller the same artifacts', async () => {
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
