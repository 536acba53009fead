import { randomBytes } from 'node:crypto'
import { beforeAll, expect, test } from 'vitest'
import { createCipher } from '../../src/platform/secrets/cipher.ts'
import { inTransaction } from '../../src/platform/database/database.ts'
import { toProviderPin } from '../../src/providers/pin.ts'
import { ensureProviders, requireProvider, requireUsableProvider } from '../../src/providers/providers.ts'
import { openProviderSecrets, resealProviderSecrets } from '../../src/providers/secrets.ts'
import { useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const forge = useForge()

const KEY = 'sk-the-right-key-0123456789'
const FIELDS = 'id name slug type url keyHint headerNames model prices { input output cachedInput } enabled revision'
const SUBJECT = ['($id: ID, $project: ID, $input: ProviderInput)', '(id: $id, project: $project, input: $input)']

const create = (api, input) =>
  api.run(
    `mutation ($project: ID!, $input: ProviderInput!) { createProvider(project: $project, input: $input) { ${FIELDS} } }`,
    {
      project: api.project,
      input: { name: 'Our models', type: 'CUSTOM', ...input },
    },
  )
const update = (api, { id, revision }, input) =>
  api.run(
    `mutation ($id: ID!, $input: UpdateProviderInput!) { updateProvider(id: $id, input: $input) { ${FIELDS} } }`,
    {
      id,
      input: { revision, ...input },
    },
  )
const probe = (api, subject) =>
  api.run(
    `mutation ${SUBJECT[0]} { testProvider${SUBJECT[1]} { ok keyCheck probed httpStatus latencyMs error } }`,
    subject,
  )
const models = (api, subject) => api.run(`mutation ${SUBJECT[0]} { listProviderModels${SUBJECT[1]} }`, subject)
const approval = (verb, { organization }, url) =>
  forge.owner.run(`mutation { ${verb}Target(organizationId: "${organization}", origin: "${url}") { origin } }`)

const uuid = (id) => id.split(':')[1]
const rowOf = ({ id }) => forge.server.services.prisma.provider.findUniqueOrThrow({ where: { id: uuid(id) } })
const auditOf = ({ id }) =>
  forge.server.services.prisma.auditEntry.findMany({ where: { targetId: id }, orderBy: { id: 'asc' } })

let actor
beforeAll(async () => void (actor = (await forge.person()).userId))

function contextOf(tenant, role) {
  const roles = new Map([[uuid(tenant.organization), role]])
  return {
    ...forge.server.services,
    requestId: 'r',
    loaders: new Map(),
    principal: { actor, projectId: null, roles },
  }
}

test('a provider is stored with a hint of its key, tested, listed, edited and deleted', async () => {
  const [tenant, server] = [await forge.tenant(), await mockProvider({ key: KEY })]
  const headers = [{ name: 'X-Team', value: 'team-secret-value' }]
  const made = await create(tenant, {
    url: `${server.url}/chat/completions`,
    apiKey: KEY,
    headers,
    model: 'm',
    prices: { input: 1, output: 2 },
  })
  expect(made).toMatchObject({
    slug: 'our-models',
    url: server.url,
    keyHint: '…6789',
    headerNames: ['x-team'],
    enabled: true,
  })
  expect(await tenant.node(made.id)).toEqual({ id: made.id })
  expect(await tenant.run(`{ provider(project: "${tenant.project}", slug: "Our Models") { id } }`)).toEqual({
    id: made.id,
  })
  await expect(create(tenant, { name: 'OUR MODELS', url: server.url })).rejects.toMatchObject({ code: 'CONFLICT' })

  const edited = await update(tenant, made, { name: 'Judges', prices: null })
  expect(edited).toMatchObject({ ...made, name: 'Judges', prices: null, revision: 2 })
  await expect(update(tenant, made, { enabled: false })).rejects.toMatchObject({ code: 'CONFLICT' })
  expect(await probe(tenant, made)).toMatchObject({
    ok: true,
    keyCheck: 'ACCEPTED',
    probed: `GET ${server.url}/models`,
    httpStatus: 200,
    error: null,
  })
  expect(await models(tenant, made)).toEqual(['mock-embedder', 'mock-model'])
  expect(server.requests.map((request) => request.headers['x-team'])).toEqual(Array(3).fill('team-secret-value'))

  expect((await update(tenant, edited, { apiKey: null })).keyHint).toBeNull()
  const stored = await forge.server.services.prisma.providerSecret.findMany()
  await tenant.act('deleteProvider', made.id)
  expect(await tenant.node(made.id)).toBeNull()
  const entries = await auditOf(made)
  expect(entries.map(({ action, detail }) => [action, detail])).toEqual([
    ['provider.created', `CUSTOM at ${new URL(server.url).origin}`],
    ['provider.updated', 'Changed name, prices'],
    ['provider.updated', 'Changed secrets'],
    ['provider.deleted', null],
  ])
  expect(JSON.stringify([stored, entries])).not.toMatch(/the-right-key|team-secret/)
})

test('a secret stays with its origin, and a pin made before the move still opens it', async () => {
  const [tenant, first, second] = [await forge.tenant(), await mockProvider(), await mockProvider()]
  const made = await create(tenant, { url: first.url, apiKey: KEY, headers: [{ name: 'X-Team', value: 'blue-team' }] })
  const pin = JSON.parse(JSON.stringify(toProviderPin(await rowOf(made))))
  await probe(tenant, { id: made.id, input: { name: 'x', type: 'CUSTOM', url: second.url } })
  await expect(update(tenant, made, { url: second.url })).rejects.toThrow('needs a value for x-team')
  expect((await update(tenant, made, { url: second.url, headers: [] })).keyHint).toBeNull()
  await probe(tenant, made)
  expect(second.requests).toHaveLength(2)
  expect(JSON.stringify(second.requests)).not.toMatch(/the-right-key|blue-team/)
  expect(await openProviderSecrets(forge.server.services, pin)).toEqual({
    apiKey: KEY,
    headers: { 'x-team': 'blue-team' },
  })
})

test('a failed test says what was asked and why, without the key', async () => {
  const [tenant, server] = [await forge.tenant(), await mockProvider({ key: KEY })]
  const attempt = (input) =>
    probe(tenant, {
      project: tenant.project,
      input: { name: 'x', type: 'CUSTOM', url: server.url, apiKey: KEY, ...input },
    })
  expect(await attempt({ apiKey: 'sk-a-wrong-key' })).toMatchObject({
    ok: false,
    httpStatus: 401,
    error: expect.stringContaining('Bearer [secret]'),
  })
  expect((await attempt({ url: new URL(server.url).origin })).error).toContain('base of the API')
  const page = await mockAgent(
    (_body, { request, response }) => void response.end(`<html>${request.headers.authorization}`),
  )
  expect(await attempt({ url: page.url })).toMatchObject({
    ok: false,
    httpStatus: 200,
    error: expect.stringMatching(/not JSON.*\[secret\]$/),
  })
  const listing = models(tenant, {
    project: tenant.project,
    input: { name: 'x', type: 'CUSTOM', url: page.url, apiKey: KEY },
  })
  await expect(listing).rejects.toMatchObject({ code: 'UNAVAILABLE', message: expect.not.stringContaining(KEY) })
})

test('a key is not said to be accepted by a server that lists its models to anyone', async () => {
  const [tenant, { url }] = [await forge.tenant(), await mockProvider()]
  for (const [secret, keyCheck] of [
    [{ apiKey: 'sk-a-wrong-key' }, 'UNCHECKED'],
    [{ headers: [{ name: 'Authorization', value: 'Bearer sk-a-wrong-key' }] }, 'UNCHECKED'],
    [{}, 'NO_KEY'],
  ]) {
    const input = { name: 'x', type: 'CUSTOM', url, ...secret }
    expect(await probe(tenant, { project: tenant.project, input })).toMatchObject({ ok: true, keyCheck })
  }
})

test('OpenRouter and a Vertex API key are probed where the key counts', async () => {
  const [tenant, server] = [await forge.tenant(), await mockAgent(() => ({ data: { label: 'k' }, totalTokens: 1 }))]
  const attempt = (type) =>
    probe(tenant, { project: tenant.project, input: { name: 'x', type, url: server.url, apiKey: KEY, model: 'm' } })
  expect(await attempt('OPENROUTER')).toMatchObject({ ok: true, probed: `GET ${server.url}key` })
  expect(await attempt('GOOGLE_VERTEX')).toMatchObject({
    ok: true,
    probed: `POST ${server.url}publishers/google/models/m:countTokens`,
  })
})

test.each([
  ['ANTHROPIC', 'v1/messages', 'GET v1/models'],
  ['AZURE_OPENAI', 'openai/deployments/prod/chat/completions?api-version=2024-10-21', 'GET openai/models'],
  [
    'GOOGLE_VERTEX',
    'v1/projects/p/locations/eu/publishers/anthropic/models/claude-x:rawPredict',
    'POST v1/projects/p/locations/eu/publishers/anthropic/models/count-tokens:rawPredict',
  ],
])('a pasted endpoint of %s is probed', async (type, endpoint, request) => {
  const [tenant, server] = [await forge.tenant(), await mockAgent(() => ({ data: [], input_tokens: 1 }))]
  const made = await create(tenant, { type, url: server.url + endpoint, apiKey: KEY })
  expect(await probe(tenant, made)).toMatchObject({ ok: true, probed: request.replace(' ', ` ${server.url}`) })
})

test('roles and tenants are kept apart', async () => {
  const [tenant, other, server] = [await forge.tenant(), await forge.tenant(), await mockProvider()]
  const made = await create(tenant, { url: server.url })
  const [viewer, member, stranger] = [await tenant.key('VIEWER'), await tenant.key('MEMBER'), await other.key('ADMIN')]
  const input = { name: 'x', type: 'CUSTOM', url: server.url }
  const forAdmins = (api) => [
    () => create({ ...api, project: tenant.project }, input),
    () => update(api, made, { enabled: false }),
    () => api.act('deleteProvider', made.id),
    () => probe(api, { id: made.id, input }),
    () => models(api, { project: tenant.project, input }),
  ]
  for (const act of [...forAdmins(member), () => probe(viewer, made), () => models(viewer, made)])
    await expect(act()).rejects.toMatchObject({ code: 'FORBIDDEN' })
  for (const act of [...forAdmins(stranger), () => probe(stranger, made)])
    await expect(act()).rejects.toMatchObject({ code: 'NOT_FOUND' })
  expect(server.requests).toEqual([])
  expect([await stranger.node(made.id), await viewer.node(made.id)]).toEqual([null, { id: made.id }])
  expect((await probe(member, made)).ok).toBe(true)
  for (const reference of [made.id, 'our-models', 'Our models']) {
    expect((await requireProvider(contextOf(tenant, 'MEMBER'), uuid(tenant.project), reference)).id).toBe(uuid(made.id))
    await expect(requireProvider(contextOf(other, 'ADMIN'), uuid(other.project), reference)).rejects.toMatchObject({
      code: 'NOT_FOUND',
    })
  }
})

test('the guard and the switch decide whether it is usable', async () => {
  const [tenant, server] = [await forge.tenant(), await mockProvider()]
  const admin = await tenant.key('ADMIN')
  const blocked = { code: 'TARGET_BLOCKED' }
  // On any other port than its own, Ollama is a private address like the rest.
  for (const type of ['CUSTOM', 'OLLAMA'])
    await expect(create(admin, { type, url: server.url })).rejects.toMatchObject(blocked)
  await approval('approve', tenant, server.url)
  const made = await create(admin, { url: server.url })
  const usable = async () => requireUsableProvider(contextOf(tenant, 'MEMBER'), await rowOf(made))
  await usable()
  await approval('revoke', tenant, server.url)
  await expect(usable()).rejects.toMatchObject(blocked)
  await expect(probe(admin, made)).rejects.toMatchObject(blocked)
  expect(server.requests).toEqual([])
  await update(admin, made, { enabled: false })
  await expect(usable()).rejects.toThrow('switched off')
})

test('a member may repeat a provider, and only an admin makes or changes one', async () => {
  const [tenant, server] = [await forge.tenant(), await mockProvider()]
  await approval('approve', tenant, server.url)
  const project = { id: uuid(tenant.project), organizationId: uuid(tenant.organization) }
  const input = {
    name: 'Judge',
    type: 'CUSTOM',
    url: `${server.url}/`,
    apiKey: KEY,
    headers: { 'X-B': 'b', 'X-A': 'a' },
    prices: { output: 2, input: 1 },
  }
  const ensure = (role, change = {}) =>
    inTransaction(contextOf(tenant, role), async (ctx) => {
      const [{ pin }] = await ensureProviders(ctx, project, [{ ...input, ...change }])
      return ctx.db.provider.findUnique({ where: { id: pin.id } })
    })
  await expect(ensure('MEMBER')).rejects.toThrow('does not exist yet')
  const [made, twin] = await Promise.all([ensure('ADMIN'), ensure('ADMIN')])
  expect(twin).toEqual(made)
  for (const same of [{}, { apiKey: undefined }, { name: 'judge' }, { headers: { 'x-a': null, 'x-b': null } }])
    expect(await ensure('MEMBER', same)).toEqual(made)
  for (const change of [
    { apiKey: 'another' },
    { model: 'm' },
    { prices: undefined },
    { headers: { 'X-B': 'b', 'X-A': 'c' } },
  ])
    await expect(ensure('MEMBER', change)).rejects.toMatchObject({ code: 'FORBIDDEN' })
  await expect(ensure('VIEWER')).rejects.toMatchObject({ code: 'FORBIDDEN' })
  const changed = await ensure('ADMIN', { apiKey: undefined, model: 'm' })
  expect(changed).toMatchObject({ id: made.id, model: 'm', revision: 2 })
  expect((await openProviderSecrets(forge.server.services, toProviderPin(changed))).apiKey).toBe(KEY)
})

test('one in use cannot be deleted', async () => {
  const [tenant, server] = [await forge.tenant(), await mockAgent()]
  const made = await create(tenant, { url: server.url })
  const { agentVersion } = await tenant.evaluate({ url: server.url })
  await forge.server.services.prisma.providerUse.create({
    data: { providerId: uuid(made.id), versionId: uuid(agentVersion.id) },
  })
  await expect(tenant.act('deleteProvider', made.id)).rejects.toMatchObject({
    code: 'CONFLICT',
    message: expect.stringContaining('in use'),
  })
  expect(await auditOf(made)).toHaveLength(1)
})

test('a rotation seals secrets again, and one whose key is lost can be entered again', async () => {
  const [tenant, server] = [await forge.tenant(), await mockProvider({ key: KEY })]
  const made = await create(tenant, { url: server.url, apiKey: KEY })
  const { services } = forge.server
  const next = randomBytes(32).toString('base64')
  const rotated = await resealProviderSecrets({ ...services, cipher: createCipher(next, [forge.config.encryptionKey]) })
  expect(rotated).toEqual({ resealed: await services.prisma.providerSecret.count(), unreadable: 0 })
  const pin = toProviderPin(await rowOf(made))
  expect((await openProviderSecrets({ ...services, cipher: createCipher(next) }, pin)).apiKey).toBe(KEY)
  await expect(probe(tenant, made)).rejects.toThrow('another key (`FORGE_ENCRYPTION_KEY`)')
  await update(tenant, made, { apiKey: KEY })
  expect((await probe(tenant, made)).ok).toBe(true)
})
