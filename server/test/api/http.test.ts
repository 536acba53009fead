import http from 'node:http'
import { chromium } from 'playwright-core'
import { expect, onTestFinished, test, vi } from 'vitest'
import { findChromium } from '../../scripts/test-programs.ts'
import { TABS } from '../../src/app/http/playground.ts'
import { PASSWORD, useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'

const forge = useForge({ env: { FORGE_LOG_LEVEL: 'silent' } })

test('health routes answer, any other GET is the app, and any other POST says where the API is', async () => {
  const statuses = await Promise.all(
    ['/healthz', '/readyz', '/nothing', '//'].map(
      async (path) => (await forge.as().fetch(path, { redirect: 'manual' })).status,
    ),
  )
  expect(statuses).toEqual([200, 200, 200, 200])
  expect((await forge.as().fetch('/nothing')).headers.get('content-type')).toMatch(/^text\/html/)
  const posted = await forge.as().fetch('/nothing', { method: 'POST' })
  expect([posted.status, await posted.text()]).toEqual([404, expect.stringContaining('/graphql')])
})

test.each(['{', '{ nothing }', '{ node { id } }', 'mutation { createOrganization(name: "!") { id } }'])(
  '%s has a code and a request id',
  async (query) => {
    const { errors } = await forge.owner.raw(query)
    expect(errors[0].extensions).toMatchObject({
      code: expect.stringMatching(/^(BAD_INPUT|GRAPHQL_\w+)$/),
      requestId: expect.any(String),
    })
  },
)

test('an internal error tells the caller nothing but where to look', async () => {
  const query = vi
    .spyOn(forge.server.services.pool, 'query')
    .mockRejectedValue(new Error('relation "Secret" is on fire'))
  onTestFinished(() => query.mockRestore())
  const reply = await (
    await forge.owner.fetch('/graphql?query={projects{totalCount}}', { headers: { 'x-request-id': 'req-1' } })
  ).json()
  expect(reply.errors).toEqual([
    { message: expect.stringContaining('req-1'), extensions: { code: 'INTERNAL', requestId: 'req-1' } },
  ])
  expect(JSON.stringify(reply)).not.toContain('fire')
})

test("a request's correlation id follows it into the job's calls", async () => {
  const team = await forge.tenant()
  const agent = await mockAgent()
  const { agentVersion, datasetVersion } = await team.evaluate({ url: agent.url })
  const query = `mutation { startEvaluation(input: { agentVersionId: "${agentVersion.id}", datasetVersionId: "${datasetVersion.id}" }) { id } }`
  const headers = { 'content-type': 'application/json', 'x-correlation-id': 'build-17' }
  const { data } = await (
    await team.fetch('/graphql', { method: 'POST', headers, body: JSON.stringify({ query }) })
  ).json()
  await team.ended(data.startEvaluation.id)
  expect(agent.requests.at(-1).headers['x-correlation-id']).toBe('build-17')
})

test('an upload that says it is too large is refused before it is read', async () => {
  const headers = { authorization: `Bearer ${forge.server.token}`, 'content-length': 500_000_001 }
  const request = http.request(`${forge.server.url}/uploads?name=a.csv`, { method: 'POST', headers })
  onTestFinished(() => void request.destroy())
  request.write('input\n')
  expect((await new Promise((resolve) => request.on('response', resolve))).statusCode).toBe(413)
})

test('a file that is uploaded as a form is refused, with the way to send it', async () => {
  const body = new FormData()
  body.set('file', new Blob(['input\na\n']), 'a.csv')
  const response = await forge.owner.fetch('/uploads?name=a.csv', { method: 'POST', body })
  expect([response.status, (await response.json()).errors[0].message]).toEqual([
    400,
    expect.stringContaining('--data-binary'),
  ])
})

test('the playground runs as whoever is signed in, or as a key, and loads nothing from elsewhere', async () => {
  const team = await forge.tenant()
  const [person, key] = [await team.member('VIEWER'), await team.key('VIEWER')]
  const browser = await chromium.launch({ executablePath: findChromium() })
  onTestFinished(() => browser.close())
  const page = await browser.newPage()
  const problems = []
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()))
  await page.route(
    (url) => url.origin !== forge.server.url,
    (route) => (problems.push(route.request().url()), route.abort()),
  )
  const ask = (query, headers) =>
    page.evaluate(async (init) => (await fetch('/graphql', { method: 'POST', ...init })).json(), {
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ query }),
    })
  await page.goto(`${forge.server.url}/healthz`)
  await ask(`mutation { signIn(email: "${person.email}", password: "${PASSWORD}") { expiresAt } }`, {
    'x-forge-client': 'web',
  })

  const introspection = page.waitForResponse(
    async (reply) =>
      reply.url().endsWith('/graphql') &&
      reply.request().method() === 'POST' &&
      (await reply.text()).includes('__schema'),
  )
  await page.goto(`${forge.server.url}/graphql`)
  expect((await (await introspection).json()).errors).toBeUndefined()
  await expect.poll(() => page.locator('.graphiql-tab').count()).toBe(TABS.length)
  await expect.poll(() => page.locator('.graphiql-query-editor').innerText()).toMatch(/signed\sin/)
  await page.locator('.graphiql-execute-button').click()
  await expect.poll(() => page.locator('.result-window').innerText()).toMatch(/"support"/)
  expect((await ask('{ viewer { id } }', { 'x-api-key': key.token })).data.viewer.id).toBe(key.keyId)

  await page.goto(`${forge.server.url}/graphql?query=${encodeURIComponent('{ me { email } }')}`)
  await expect.poll(() => page.locator('.graphiql-query-editor').innerText()).toMatch(/me\s\{\semail/)
  await page.locator('.graphiql-execute-button').click()
  await expect.poll(() => page.locator('.result-window').innerText()).toContain(person.email.slice(0, 8))
  expect(problems).toEqual([])
})
