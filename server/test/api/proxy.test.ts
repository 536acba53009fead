import { generateKeyPairSync } from 'node:crypto'
import dns from 'node:dns/promises'
import { once } from 'node:events'
import http from 'node:http'
import { syncBuiltinESMExports } from 'node:module'
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { parseAllowedTarget } from '../../src/platform/network/address-rules.ts'
import { readConfig } from '../../src/platform/config.ts'
import { withSingleCalls } from '../../src/platform/network/send.ts'
import { createAuthority } from '../support/certificates.ts'
import { workspace } from '../support/cli.ts'
import { useForge } from '../support/forge.ts'
import { createInstall } from '../support/infrastructure.ts'
import { echo, mockAgent } from '../support/mock-agent.ts'
import { PROXY_PASSWORD, PROXY_TOKEN, startProxy, tlsFront } from '../support/proxy.ts'

const proxy = await startProxy({ atEnd: (stop) => afterAll(stop) })
const forge = useForge({ env: { FORGE_PROXY_URL: proxy.url } })
const authority = createAuthority()
const certificate = authority.issue('localhost')
beforeEach(() => void Object.assign(proxy, { asked: [], refusal: undefined }))

/** Gives the status, or the failure. */
function call(url, { allowed = ['127.0.0.0/8', '::1'], headers = {}, ...env } = {}) {
  const options = {
    proxy: readConfig({ FORGE_PROXY_URL: proxy.url, ...env }).proxy,
    allowed: allowed.map(parseAllowedTarget),
    redact: (text) => text,
    timeoutMs: 10_000,
  }
  return withSingleCalls(options, (send) => send({ url: new URL(url), headers, body: '{}' })).then(
    ({ status }) => status,
    ({ failure }) => failure,
  )
}

const healthOf = (api, { agent }) => api.run(`mutation { checkAgentHealth(id: "${agent.id}") { state detail } }`)

test('jobs, scorers, health checks and trial calls go through the proxy, which keeps its password', async () => {
  const [team, agent, scorer] = [
    await forge.tenant(),
    await mockAgent((body) => echo(body ?? {})),
    await mockAgent(() => ({ score: 1 })),
  ]
  const job = await team.evaluate({ url: `${agent.url}chat?v=1`, metrics: [{ type: 'CUSTOM', url: scorer.url }] })
  expect(job.summary.passed).toBe(5)
  expect((await healthOf(team, job)).state).toBe('HEALTHY')
  await team.run('mutation ($input: TryAgentInput!) { tryAgent(input: $input) { __typename } }', {
    input: { project: team.project, input: 'hi', version: { url: `${agent.url}try` } },
  })
  expect(proxy.asked).toEqual(
    expect.arrayContaining([`POST ${agent.url}chat?v=1`, `POST ${scorer.url}`, `POST ${agent.url}try`]),
  )
  expect(proxy.asked).toHaveLength(agent.requests.length + scorer.requests.length)
})

test("a provider's calls go through it, and so does the one for Vertex's token", async () => {
  const [team, vertex] = [
    await forge.tenant(),
    await mockAgent(() => ({ totalTokens: 1, publisherModels: [], models: [] })),
  ]
  const oauth = http.createServer((_request, response) => response.end('{"access_token":"minted","expires_in":3600}'))
  await once(oauth.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void oauth.close())
  const token_uri = `http://127.0.0.1:${oauth.address().port}/token`
  await team.run(
    `mutation { approveTarget(organizationId: "${team.organization}", origin: "${token_uri}") { origin } }`,
  )
  const private_key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  })
  const serviceAccount = JSON.stringify({ client_email: 'forge@p.example', private_key, token_uri })
  const input = {
    name: 'V',
    type: 'GOOGLE_VERTEX',
    url: vertex.url,
    model: 'gemini',
    cloudProject: 'p',
    location: 'global',
    serviceAccount,
  }
  expect(
    await team.run(
      'mutation ($project: ID, $input: ProviderInput) { testProvider(project: $project, input: $input) { ok error } }',
      { project: team.project, input },
    ),
  ).toEqual({ ok: true, error: null })
  expect(proxy.asked).toEqual([`POST ${token_uri}`, ...Array(2).fill(expect.stringContaining(vertex.url))])
})

test('the guard refuses before the proxy is asked, and gives it the address that was checked', async () => {
  const agent = await mockAgent()
  const named = agent.url.replace('127.0.0.1', 'localhost')
  for (const url of [agent.url, named, named.replace('http', 'https')])
    expect(await call(url, { allowed: [] })).toMatchObject({
      errorClass: 'BLOCKED',
      message: expect.stringContaining('private address'),
    })
  expect(proxy.asked).toEqual([])
  expect(await call(named, { headers: { 'Proxy-Authorization': 'mine' } })).toBe(200)
  expect(await call(named, { allowed: [named] })).toBe(200)
  expect(await call(named, { FORGE_NO_PROXY: 'localhost' })).toBe(200)
  expect([proxy.asked, agent.requests.length]).toEqual([[`POST ${agent.url}`, `POST ${named}`], 3])
})

test('a name that only the proxy can resolve needs approval', async () => {
  const { lookup } = dns
  const spy = vi
    .spyOn(dns, 'lookup')
    .mockImplementation((host, options) =>
      host === 'agent.test' ? Promise.reject(new Error('ENOTFOUND')) : lookup(host, options),
    )
  syncBuiltinESMExports()
  onTestFinished(() => (spy.mockRestore(), syncBuiltinESMExports()))
  const team = await forge.tenant()
  const [member, url] = [await team.key('MEMBER'), (await mockAgent()).url.replace('127.0.0.1', 'agent.test')]
  await expect(member.start({ url })).rejects.toMatchObject({ code: 'TARGET_BLOCKED', origin: new URL(url).origin })
  expect((await team.evaluate({ url })).summary.passed).toBe(5)
  expect((await member.evaluate({ url })).summary.passed).toBe(5)
})

test.each([
  ['http', [407], 'BLOCKED', /^The proxy at \S+ asks for a valid user name and password.*FORGE_PROXY_URL/],
  ['https', [407], 'BLOCKED', /^The proxy at \S+ asks for a valid user name/],
  ['http', [401, { server: 'tinyproxy/1.11.1' }], 'BLOCKED', /^The proxy at \S+ asks for a valid user name/],
  ['https', [403], 'BLOCKED', /^The proxy at \S+ refused the call to https:.*FORGE_NO_PROXY/],
  ['https', [503], 'NETWORK', /^The proxy at \S+ could not reach https:/],
  ['http', [403, { 'x-squid-error': 'ERR_ACCESS_DENIED 0' }], 'BLOCKED', /^The proxy at \S+ refused/],
  ['http', [502, { 'proxy-status': 'gateway; error=dns_error' }], 'NETWORK', /^The proxy at \S+ could not reach/],
  ['http', [502], 'SERVER_ERROR', /^HTTP 502, from the target or from the proxy at \S+ It said.*\[secret\]/],
])('for %s, a refusal %j is named as the proxy’s', async (scheme, refusal, errorClass, message) => {
  proxy.refusal = refusal
  const failure = await call((await mockAgent()).url.replace('http', scheme))
  expect(failure).toMatchObject({ errorClass, message: expect.stringMatching(message), retryable: refusal[0] >= 500 })
  for (const secret of [PROXY_TOKEN, PROXY_PASSWORD, encodeURIComponent(PROXY_PASSWORD)])
    expect(failure.message).not.toContain(secret)
})

test('a proxy that is down is named, and leaves an agent’s health unknown', async () => {
  const [team, agent, gone] = [await forge.tenant(), await mockAgent(), await startProxy()]
  const job = await team.evaluate({ url: agent.url })
  gone.stop()
  const detail = `The proxy at ${gone.origin} cannot be reached (ECONNREFUSED). Check the proxy's URL (\`FORGE_PROXY_URL\`).`
  const { server, as } = await forge.sibling({ FORGE_PROXY_URL: gone.url })
  expect(await healthOf(as(server.token), job)).toEqual({ state: 'UNKNOWN', detail })
  expect(await call(agent.url.replace('http', 'https'), { FORGE_PROXY_URL: gone.url })).toMatchObject({
    message: detail,
    retryable: true,
  })
})

test('a certificate from a private CA is refused with the cure, whoever shows it', async () => {
  const agent = await mockAgent()
  const [front, secure] = [await tlsFront(agent.url, certificate), await startProxy({ certificate })]
  const refusal = (who) => ({
    retryable: false,
    message: expect.stringMatching(`^${who} has a certificate that Forge does not trust.*NODE_EXTRA_CA_CERTS`),
  })
  expect(await call(front)).toMatchObject(refusal(front))
  expect(await call(front, { FORGE_NO_PROXY: '*' })).toMatchObject(refusal(front))
  expect(await call(agent.url, { FORGE_PROXY_URL: secure.url })).toMatchObject(refusal(`The proxy at ${secure.origin}`))
  expect(agent.requests).toEqual([])
})

test('with the CA named, the server and the CLI both work through a proxy, in TLS', async () => {
  const [agent, secure] = [await mockAgent(), await startProxy({ certificate })]
  const trust = { NODE_EXTRA_CA_CERTS: authority.file }
  const machine = workspace({
    ...(await createInstall('postgres', { migrated: true })).env,
    ...trust,
    FORGE_PROXY_URL: secure.url,
  })
  const server = await machine.serve()
  const url = await tlsFront(agent.url, certificate)
  expect(await machine.forge(['eval', machine.describe({ url })])).toMatchObject({ code: 0 })
  expect(new Set(secure.asked)).toEqual(new Set([`CONNECT ${new URL(url).host}`]))
  expect(JSON.stringify(agent.requests)).not.toContain(PROXY_TOKEN)

  const FORGE_API_KEY = (await machine.forge(['key', 'create', '--project', 'support'])).stdout.trim()
  const FORGE_URL = await tlsFront(server.url, certificate)
  const runner = workspace({ FORGE_URL, FORGE_API_KEY, FORGE_PROXY_URL: proxy.url })
  const evaluate = (env) => runner.forge(['eval', runner.describe({ url })], env)
  expect(await evaluate(trust)).toMatchObject({ code: 0 })
  expect(await evaluate({ FORGE_URL: server.url })).toMatchObject({ code: 0 })
  expect(proxy.asked).toEqual(
    expect.arrayContaining([`CONNECT ${new URL(FORGE_URL).host}`, `POST ${server.url}/graphql`]),
  )
  expect(await evaluate({ FORGE_PROXY_URL: '' })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(
      /^error: https\S+ has a certificate.*NODE_EXTRA_CA_CERTS to its PEM file for this command\.\n$/,
    ),
  })
  expect(await evaluate({ FORGE_URL: server.url, FORGE_PROXY_URL: proxy.origin })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: The proxy at \S+ asks for a valid user name/),
  })
})
