import { expect, test } from 'vitest'
import { EXAMPLE_ORIGIN } from '../../src/platform/example-agent.ts'
import { browserOf } from '../support/cookie-client.ts'
import { codeOf, invite, newAddress, tokenIn, useForge } from '../support/forge.ts'

const forge = useForge({ worker: 'none' })

const preview = (link) => forge.as().run(`{ invitation(token: "${tokenIn(link)}") { email role hasAccount } }`)
const setRole = async (api, { memberId }, role) =>
  codeOf(await api.raw(`mutation { changeMemberRole(id: "${memberId}", role: ${role}) { role } }`))
const remove = async (api, { memberId }) =>
  codeOf(await api.raw(`mutation { removeMember(id: "${memberId}") { name isViewer } }`))
const roleIn = async (api, team) =>
  (await api.node(team.organization, '... on Organization { viewerRole }'))?.viewerRole
const keyBy = async (api, project, role) =>
  forge.as(
    (await api.run(`mutation { createApiKey(input: { project: "${project}", role: ${role} }) { secret } }`)).secret,
  )

/** An organization that the machine's owner has left to one person. */
async function teamOfOne() {
  const team = await forge.tenant()
  const owner = await team.member('OWNER')
  const { members } = await team.node(team.organization, '... on Organization { members { nodes { id isViewer } } }')
  const leave = () => team.act('removeMember', members.nodes.find(({ isViewer }) => isViewer).id)
  return { team, owner, leave }
}

test('an invitation makes one account, for its own address, with its role', async () => {
  const [team, email] = [await forge.tenant(), newAddress()]
  const { link } = await invite(team, team.organization, email, 'VIEWER')
  expect(await preview(link)).toEqual({ email, role: 'VIEWER', hasAccount: false })
  const register = (address) => browserOf(forge.server).register({ email: address, invitationToken: tokenIn(link) })
  await expect(register(newAddress())).rejects.toMatchObject({ fields: [{ path: 'email' }] })
  expect(await roleIn(forge.as((await register(email)).accessToken), team)).toBe('VIEWER')
  expect(await preview(link)).toBeNull()
  await expect(invite(team, team.organization, email)).rejects.toMatchObject({ code: 'CONFLICT' })
})

test('a role is not changed from a stale copy, and an agent can be edited after its owner has left', async () => {
  const team = await forge.tenant()
  const member = await team.member('MEMBER')
  const input = { project: team.project, name: 'bot', version: { url: EXAMPLE_ORIGIN } }
  const agent = await member.run('mutation ($input: CreateAgentInput!) { createAgent(input: $input) { id } }', {
    input,
  })
  expect(await setRole(team, member, 'VIEWER, previousRole: MEMBER')).toBeUndefined()
  expect(await setRole(team, member, 'ADMIN, previousRole: MEMBER')).toBe('CONFLICT')
  await remove(team, member)
  const edit = `input: { revision: 1, language: "Go", ownerId: "${member.userId}" }`
  expect(await team.act('updateAgent', agent.id, edit)).toEqual(agent)
})

test('a key cannot expire on a day that does not exist', async () => {
  await expect((await forge.tenant()).key('MEMBER', { expiresAt: '2999-02-31' })).rejects.toThrow(
    /A DateTime looks like/,
  )
})

test('an invitation that was replaced, revoked, has expired or lost its organization is dead', async () => {
  const [team, doomed, person] = [await forge.tenant(), await forge.tenant(), await forge.person()]
  const again = (where = team) => invite(where, where.organization, person.email)
  const [replaced, revoked] = [await again(), await again()]
  await team.act('revokeInvitation', revoked.invitation.id)
  const expired = await again()
  await forge.server.services.prisma.invitation.update({
    where: { id: expired.invitation.id.split(':')[1] },
    data: { expiresAt: new Date(0) },
  })
  const orphaned = await again(doomed)
  await doomed.act('deleteOrganization', doomed.organization)
  for (const { link } of [replaced, revoked, expired, orphaned]) {
    expect(await preview(link)).toBeNull()
    expect(codeOf(await person.raw(`mutation { acceptInvitation(token: "${tokenIn(link)}") { id } }`))).toBe(
      'BAD_INPUT',
    )
  }
  const live = await again()
  expect(await preview(live.link)).toMatchObject({ hasAccount: true })
  expect(await team.node(team.organization, '... on Organization { invitations { nodes { id } } }')).toEqual({
    invitations: { nodes: [live.invitation] },
  })
})

test("a user's id opens with no more than the members list or an actor shows, and not for a stranger", async () => {
  const [team, other] = [await forge.tenant(), await forge.tenant()]
  const [author, viewer, key] = [await team.member('MEMBER'), await team.member('VIEWER'), await team.key('ADMIN')]
  const open = (api) => api.node(author.userId, '... on User { name email }')
  expect([await open(viewer), await open(key)]).toEqual([{ name: 'Tester', email: author.email }, null])
  for (const field of ['emailVerified', 'isPlatformAdmin', 'signIns { totalCount }'])
    await expect(viewer.node(author.userId, `... on User { ${field} }`)).rejects.toMatchObject({ code: 'FORBIDDEN' })

  await author.run(
    `mutation { createPrompt(input: { project: "${team.project}", name: "p", version: { template: "Hi" } }) { id } }`,
  )
  await remove(team, author)
  for (const api of [viewer, key]) expect(await open(api)).toEqual({ name: 'Tester', email: null })
  for (const api of [await other.member('OWNER'), await other.key('ADMIN')]) expect(await open(api)).toBeNull()
})

test('nobody gives, changes or takes a role above their own', async () => {
  const team = await forge.tenant()
  const [owner, admin, member] = [await team.member('OWNER'), await team.member('ADMIN'), await team.member('MEMBER')]
  await expect(invite(admin, team.organization, newAddress(), 'OWNER')).rejects.toMatchObject({ code: 'FORBIDDEN' })
  const refused = [
    await setRole(admin, admin, 'OWNER'),
    await setRole(admin, owner, 'VIEWER'),
    await remove(admin, owner),
    await setRole(member, member, 'ADMIN'),
  ]
  expect(refused).toEqual(Array(4).fill('FORBIDDEN'))
  await setRole(admin, member, 'VIEWER')
  expect(await roleIn(member, team)).toBe('VIEWER')
  expect([await remove(member, member), await roleIn(member, team)]).toEqual([undefined, undefined])
})

test('the last owner cannot leave or step down, but can hand over', async () => {
  const { team, owner, leave } = await teamOfOne()
  const heir = await team.member('VIEWER')
  const standing = () => owner.node(owner.memberId, '... on Member { isOnlyOwner }')
  expect(await standing()).toMatchObject({ isOnlyOwner: false })
  await leave()
  expect(await standing()).toMatchObject({ isOnlyOwner: true })
  expect([await remove(owner, owner), await setRole(owner, owner, 'ADMIN')]).toEqual(['CONFLICT', 'CONFLICT'])
  const transfer = ({ memberId }) =>
    owner.raw(`mutation { transferOrganization(id: "${team.organization}", memberId: "${memberId}") { viewerRole } }`)
  expect(codeOf(await transfer(owner))).toBe('BAD_INPUT')
  expect((await transfer(heir)).data.transferOrganization.viewerRole).toBe('ADMIN')
  expect(await roleIn(heir, team)).toBe('OWNER')
})

test('of two owners who remove each other at once, one remains', async () => {
  const { team, owner, leave } = await teamOfOne()
  const rival = await team.member('OWNER')
  await leave()
  await Promise.all([remove(owner, rival), remove(rival, owner)])
  expect([await roleIn(owner, team), await roleIn(rival, team)].sort()).toEqual(['OWNER', undefined])
})

test("a demotion lowers the member's keys and withdraws their invitations", async () => {
  const team = await forge.tenant()
  const admin = await team.member('ADMIN')
  const [high, low] = [await keyBy(admin, team.project, 'ADMIN'), await keyBy(admin, team.project, 'VIEWER')]
  const { link } = await invite(admin, team.organization, newAddress())
  await setRole(team, admin, 'MEMBER')
  expect([await roleIn(high, team), await roleIn(low, team), await preview(link)]).toEqual(['MEMBER', 'VIEWER', null])
})

test('removal ends open subscriptions, invitations, keys and the keys that those made, in that organization alone', async () => {
  const [team, other] = [await forge.tenant(), await forge.tenant()]
  const admin = await team.member('ADMIN')
  const joining = await invite(other, other.organization, admin.email, 'ADMIN')
  await admin.run(`mutation { acceptInvitation(token: "${tokenIn(joining.link)}") { id } }`)
  const key = await keyBy(admin, team.project, 'ADMIN')
  const grandchild = await keyBy(key, team.project, 'MEMBER')
  const [elsewhere, colleagues] = [await keyBy(admin, other.project, 'MEMBER'), await team.key('MEMBER')]
  const { link } = await invite(admin, team.organization, newAddress())
  // No worker runs, so the job stays open and no call is made.
  const { id } = await team.start({ url: 'http://127.0.0.1:1/' })
  const streams = [admin, key].map((api) => api.subscribe(`subscription { evaluationJob(id: "${id}") { status } }`))
  for (const stream of streams) expect((await stream.next()).value.data.evaluationJob.status).toBe('PENDING')

  await remove(team, admin)
  const endings = []
  for (const stream of streams) for await (const event of stream) if (event.errors) endings.push(codeOf(event))
  expect(endings).toEqual(['NOT_FOUND', 'UNAUTHENTICATED'])
  expect([await admin.node(id), await preview(link)]).toEqual([null, null])
  const codes = await Promise.all(
    [key, grandchild, elsewhere, colleagues].map(async (api) => codeOf(await api.raw('{ viewer { id } }'))),
  )
  expect(codes).toEqual(['UNAUTHENTICATED', 'UNAUTHENTICATED', undefined, undefined])
})

test('a demotion reaches the fields under an open subscription', async () => {
  const team = await forge.tenant()
  const admin = await team.member('ADMIN')
  const { id } = await team.start({ url: 'http://127.0.0.1:1/' })
  const stream = admin.subscribe(
    `subscription { evaluationJob(id: "${id}") { project { organization { auditLog { totalCount } } } } }`,
  )
  expect((await stream.next()).value.errors).toBeUndefined()
  await setRole(team, admin, 'VIEWER')
  await team.act('cancelEvaluation', id)
  const codes = []
  for await (const event of stream) codes.push(codeOf(event))
  expect(codes.at(-1)).toBe('FORBIDDEN')
})

test('no key made during a removal outlives it', async () => {
  const team = await forge.tenant()
  const admin = await team.member('ADMIN')
  const making = () => Array.from({ length: 6 }, () => keyBy(admin, team.project, 'ADMIN'))
  await keyBy(admin, team.project, 'ADMIN')
  await Promise.allSettled([...making(), remove(team, admin), ...making()])
  const { apiKeys } = await team.node(team.project, '... on Project { apiKeys { nodes { revokedAt } } }')
  expect(new Set(apiKeys.nodes.map(({ revokedAt }) => revokedAt !== null))).toEqual(new Set([true]))
})
