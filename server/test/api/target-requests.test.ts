import { expect, test } from 'vitest'
import { codeOf, newAddress, useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'

const forge = useForge({ worker: 'none' })

/** An organization that the platform administrator is not in. */
async function outsiders() {
  const admin = await forge.person()
  const { id, name } = await admin.run(`mutation { createOrganization(name: "${newAddress()}") { id name } }`)
  const target = (origin) => `organizationId: "${id}", origin: "${origin}"`
  const ask = (origin, reason = '') =>
    admin.run(`mutation { requestTarget(${target(origin)}, reason: "${reason}") { id origin } }`)
  const own = async () =>
    (await admin.node(id, '... on Organization { targetRequests { nodes { declinedAt declineReason } } }'))
      .targetRequests.nodes
  const listed = async (list, fields) =>
    (await forge.owner.run(`{ ${list} { nodes { organizationId ${fields} } } }`)).nodes.filter(
      ({ organizationId }) => organizationId === id,
    )
  return { admin, id, name, target, ask, own, listed }
}

test('an admin asks, and the platform administrator declines, approves and revokes from outside', async () => {
  const { admin, id, name, target, ask, own, listed } = await outsiders()
  const { url } = await mockAgent()
  const { origin } = new URL(url)
  const project = await admin.run(`mutation { createProject(input: { organizationId: "${id}", name: "x" }) { id } }`)
  const call = () =>
    admin.raw(
      `mutation { tryAgent(input: { project: "${project.id}", version: { url: "${url}" }, input: "x" }) { __typename } }`,
    )
  expect((await call()).errors[0].message).toMatch(/can ask for that .* under Organization, Private addresses/)

  const request = await ask(`${url}chat?x=1`, 'Our staging bot')
  expect([request.origin, (await ask(url)).id]).toEqual([origin, request.id])
  expect(await listed('targetRequests', 'organizationName reason requesterEmail')).toEqual([
    { organizationId: id, organizationName: name, reason: 'Our staging bot', requesterEmail: admin.email },
  ])
  expect([await forge.owner.node(id), codeOf(await call())]).toEqual([null, 'TARGET_BLOCKED'])

  await forge.owner.act('declineTargetRequest', request.id, 'reason: "Use the gateway"')
  expect(await own()).toEqual([{ declinedAt: expect.any(String), declineReason: 'Use the gateway' }])
  expect([await listed('targetRequests', 'id'), codeOf(await call())]).toEqual([[], 'TARGET_BLOCKED'])

  const again = await ask(url)
  expect(await own()).toEqual([{ declinedAt: null, declineReason: null }])
  await forge.owner.run(`mutation { approveTarget(${target(origin)}) { origin } }`)
  expect([await own(), codeOf(await call())]).toEqual([[], undefined])
  await expect(forge.owner.act('declineTargetRequest', again.id)).rejects.toMatchObject({ code: 'NOT_FOUND' })
  await expect(ask(url)).rejects.toThrow('approved already')
  expect(await listed('approvedTargets', 'origin createdBy { name }')).toEqual([
    { organizationId: id, origin, createdBy: { name: 'Machine owner' } },
  ])

  await forge.owner.run(`mutation { revokeTarget(${target(origin)}) { origin } }`)
  expect([await listed('approvedTargets', 'origin'), codeOf(await call())]).toEqual([[], 'TARGET_BLOCKED'])
})

test('requests are checked and limited, and go with their organization', async () => {
  const { admin, id, ask, listed } = await outsiders()
  await expect(ask('not a URL')).rejects.toMatchObject({ code: 'BAD_INPUT' })
  const results = await Promise.allSettled(Array.from({ length: 22 }, (_, i) => ask(`http://127.0.0.1:${i + 1}`)))
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['CONFLICT', 'CONFLICT'])
  await admin.act('withdrawTargetRequest', results.find(({ value }) => value).value.id)
  expect(await listed('targetRequests', 'id')).toHaveLength(19)
  await admin.act('deleteOrganization', id)
  expect(await listed('targetRequests', 'id')).toEqual([])
})
