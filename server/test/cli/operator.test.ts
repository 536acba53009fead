import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { getDatamodel } from '../../generated/pothos.ts'
import { REENCRYPTERS } from '../../src/app/key-rotation.ts'
import { browserOf } from '../support/cookie-client.ts'
import { usedWorkspace, workspace } from '../support/cli.ts'
import { PASSWORD, tokenIn } from '../support/forge.ts'
import { createInstall } from '../support/infrastructure.ts'
import { startMailServer } from '../support/mail-server.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

const newKey = () => randomBytes(32).toString('base64')

async function stop(server) {
  server.child.kill('SIGTERM')
  return server.exited
}

/** Stores two secrets. The function that it gives runs the agent from what is stored, and says what it was sent. */
async function storeSecrets({ forge, describe }) {
  const agent = await mockAgent()
  const headers = { 'X-One': 'first-secret', 'X-Two': 'second-secret' }
  const { agentVersion, datasetVersion } = (
    await forge(['eval', describe({ url: agent.url, agent: { headers }, items: echoItems(1) }), '--json'])
  ).json()
  return async (env?) => {
    agent.requests.length = 0
    await forge(
      [
        'query',
        `mutation { startEvaluation(input: { agentVersionId: "${agentVersion.id}", datasetVersionId: "${datasetVersion.id}" }) { id } }`,
      ],
      env,
    )
    return agent.requests.flatMap((request) => [request.headers['x-one'], request.headers['x-two']])
  }
}
const SECRETS = ['first-secret', 'second-secret']

test('the set-up link is printed until it is used, a reset link works, and the log holds neither', async () => {
  const { forge, serve } = workspace()
  const linkOf = ({ output }) => /is ready at \S+\n.* (\S+\/set-up#\S+)\n/.exec(output.stderr)?.[1]
  const first = await serve()
  await stop(first)
  const second = await serve({ port: first.port })
  expect([linkOf(first), linkOf(second)]).toEqual(Array(2).fill(`${first.url}/set-up#${tokenIn(linkOf(first))}`))
  const email = 'owner@example.com'
  const browser = browserOf(second, { 'x-request-id': 'req-1', 'x-correlation-id': 'build-17' })
  const { accessToken } = await browser.setUp({ token: tokenIn(linkOf(second)), email })

  expect(await forge(['reset-link', 'nobody@example.com'])).toMatchObject({ code: 2, stdout: '' })
  const { stdout } = await forge(['reset-link', email])
  expect(stdout).toBe(`${second.url}/reset-password#${tokenIn(stdout)}\n`)
  await browser.run(`mutation { resetPassword(token: "${tokenIn(stdout)}", password: "a second long password") }`)
  expect((await browser.signIn(email, 'a second long password')).user.isPlatformAdmin).toBe(true)

  const lines = (await stop(second)).stderr.split('\n').filter((line) => line.startsWith('{'))
  expect(JSON.parse(lines[0])).toMatchObject({
    requestId: 'req-1',
    correlationId: 'build-17',
    operationType: 'mutation',
    status: 200,
  })
  expect(
    [PASSWORD, accessToken, tokenIn(stdout), tokenIn(linkOf(second))].filter((secret) => lines.join().includes(secret)),
  ).toEqual([])
  expect((await serve()).output.stderr).not.toContain('set-up')
})

test('the built program sends mail and telemetry, and finishes both at SIGTERM', async () => {
  const [smtp, collector, { env }] = [await startMailServer(), await mockAgent(() => ({})), await createInstall()]
  onTestFinished(smtp.close)
  const { serve } = workspace({ ...env, ...smtp.env, FORGE_OTLP_ENDPOINT: collector.url, FORGE_OPEN_SIGN_UP: 'true' })
  const server = await serve()
  await browserOf(server).register({ email: 'new@example.com' })
  expect((await stop(server)).code).toBe(0)
  expect(smtp.inbox.map(({ text }) => text)).toEqual([expect.stringContaining(`${server.url}/verify-email#`)])
  expect(new Set(collector.requests.map(({ url }) => url))).toEqual(new Set(['/v1/traces', '/v1/metrics']))
})

test('rotation knows every table that holds a secret', () => {
  const models = Object.entries(getDatamodel().datamodel.models)
  const sealed = models.filter(([, { fields }]) => fields.some(({ name }) => name === 'ciphertext'))
  expect(Object.keys(REENCRYPTERS).sort()).toEqual(sealed.map(([name]) => name).sort())
})

test('embedded: rotation waits for the server to stop, finishes one that was cut short, and keeps every secret', async () => {
  const space = usedWorkspace()
  const sentHeaders = await storeSecrets(space)
  const file = path.join(space.dataDir, 'secrets.json')
  const read = () => JSON.parse(fs.readFileSync(file, 'utf8'))
  const before = read()
  const server = await space.serve()
  expect(await space.forge(['rotate-key'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Stop it') })
  expect(read()).toEqual(before)
  await stop(server)

  // As a rotation leaves the file if it dies before it has encrypted anything.
  const halfway = { ...before, encryptionKey: newKey(), previousEncryptionKeys: [before.encryptionKey] }
  fs.writeFileSync(file, JSON.stringify(halfway))
  expect(await sentHeaders()).toEqual(SECRETS)
  expect(await space.forge(['rotate-key'])).toMatchObject({ code: 0, stderr: expect.stringContaining('2 secrets') })
  expect([before.encryptionKey, halfway.encryptionKey]).not.toContain(read().encryptionKey)
  expect([{ ...read(), encryptionKey: before.encryptionKey }, fs.statSync(file).mode & 0o777]).toEqual([before, 0o600])
  expect(await sentHeaders()).toEqual(SECRETS)
})

test('own database: rotation waits for every process to have the new key, and keeps every secret', async () => {
  const { env } = await createInstall('postgres', { migrated: true })
  const space = workspace(env)
  const sentHeaders = await storeSecrets(space)
  const next = { FORGE_ENCRYPTION_KEY: newKey() }
  const both = { ...next, FORGE_PREVIOUS_ENCRYPTION_KEYS: env.FORGE_ENCRYPTION_KEY }
  const refusal = (words) => ({ code: 2, stderr: expect.stringContaining(words) })
  expect(await space.forge(['rotate-key'], next)).toMatchObject(refusal('FORGE_PREVIOUS_ENCRYPTION_KEYS'))
  const behind = await space.serve({ args: ['--no-worker'] })
  expect(await space.forge(['rotate-key'], both)).toMatchObject(refusal('Restart each'))
  await stop(behind)
  expect(await space.forge(['rotate-key'], { ...next, FORGE_PREVIOUS_ENCRYPTION_KEYS: newKey() })).toMatchObject(
    refusal('Skipped 2 secrets'),
  )

  const current = await space.serve({ args: ['--no-worker'], env: both })
  expect(await space.forge(['rotate-key'], both)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('2 secrets'),
  })
  await stop(current)
  expect([await sentHeaders(next), await sentHeaders()]).toEqual([SECRETS, []])
})
