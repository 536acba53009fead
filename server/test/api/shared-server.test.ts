import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import pg from 'pg'
import { expect, onTestFinished, test, vi } from 'vitest'
import { codeOf, lastOf, useForge } from '../support/forge.ts'
import { sql } from '../support/infrastructure.ts'
import { jsonl } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'
import { recordStatements } from '../support/statements.ts'
import { uuidIn } from '../support/workshop.ts'

const forge = useForge({ worker: 'none', tuning: { stalledReplyMs: 2000 } })

const NOWHERE = 'http://127.0.0.1:9/'
const CREATE =
  'mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { id activeVersion { id itemCount } } }'
const create = (team, name, version) => team.run(CREATE, { input: { project: team.project, name, version } })
const inline = (...inputs) => ({ format: 'JSONL', text: jsonl(inputs.map((input) => ({ input }))) })

/** The response is left unread. */
function open(team, method, path, headers = {}) {
  const authorization = `Bearer ${team.token}`
  const request = http.request(forge.server.url + path, {
    method,
    agent: false,
    headers: { authorization, ...headers },
  })
  request.on('error', () => {}).flushHeaders()
  onTestFinished(() => void request.destroy())
  return { request, response: new Promise((resolve) => request.on('response', resolve)) }
}

test("more imports than there are connections wait apart, and hold up no other project's", async () => {
  const [busy, other] = [await forge.tenant(), await forge.tenant()]
  const dataset = await create(busy, 'cases', inline('first'))
  const large = () => gzipSync(`input\n${randomBytes(210_000).toString('hex')}\n`)
  const uploads = await Promise.all(Array.from({ length: 11 }, () => busy.upload('cases.csv.gz', large())))

  // The first import of each size stops at this lock, as it would at a long write.
  const blocker = new pg.Client(forge.install.env.FORGE_DATABASE_URL)
  await blocker.connect()
  await blocker.query(`BEGIN; SELECT FROM "Artifact" WHERE id = '${uuidIn(dataset.id)}' FOR UPDATE`)
  const { largeImports, smallImports } = forge.server.services.queues
  const queued = [largeImports, smallImports].map((queue) => vi.spyOn(queue, 'acquire'))
  const versions = [...uploads.map(({ id }) => ({ uploadId: id })), ...uploads.map(({ id }) => inline(id))]
  const jobs = Promise.all(versions.map((version) => busy.start({ url: NOWHERE, dataset: version })))
  await expect.poll(() => queued.map(({ mock }) => mock.calls.length)).toEqual([11, 11])

  expect((await create(other, 'small', inline('a', 'b'))).activeVersion.itemCount).toBe(2)
  const uploadId = (await other.upload('cases.csv.gz', large())).id
  expect((await create(other, 'large', { uploadId })).activeVersion.itemCount).toBe(1)
  await blocker.end()
  expect(new Set((await jobs).map(({ datasetVersion }) => datasetVersion.number)).size).toBe(22)
})

test('subscribers share the reads of a job, and each is held to its own access', async () => {
  const team = await forge.tenant()
  const [kept, revoked] = [await team.key('VIEWER'), await team.key('VIEWER')]
  const { id } = await team.start({ url: NOWHERE })
  const query = 'subscription ($id: ID!) { evaluationJob(id: $id) { status progress { running } summary { total } } }'
  const sent = await recordStatements(forge.server, async (forgetEarlier) => {
    const streams = [revoked, ...Array(40).fill(kept)].map((key) => key.subscribe(query, { id }))
    await Promise.all(streams.map((stream) => stream.next()))
    const [ofRevoked, ...ofKept] = streams.map(lastOf)
    forgetEarlier()
    await team.act('revokeApiKey', revoked.keyId)
    expect(codeOf(await ofRevoked)).toBe('UNAUTHENTICATED')
    await team.act('cancelEvaluation', id)
    for (const last of await Promise.all(ofKept)) expect(last.data.evaluationJob.status).toBe('CANCELLED')
  })
  const reads = sent.filter((text) => /^SELECT "public"."EvaluationJob"."id"/.test(text)).length
  expect(reads).toBeGreaterThan(1)
  // A subscriber by itself takes five for each read, and the two mutations some thirty.
  expect(sent.length).toBeLessThan(40 + 10 * reads)
  expect(reads).toBeLessThan(40)
})

test("a project's fifth download is refused, another project's is not, and stalled ones are ended", async () => {
  const [busy, other] = [await forge.tenant(), await forge.tenant()]
  const rows = Array.from({ length: 20 }, (_, row) => `${row}${'x'.repeat(900_000)}\n`)
  const large = await create(busy, 'large', { uploadId: (await busy.upload('a.csv', `input\n${rows.join('')}`)).id })
  const small = await create(other, 'small', inline('a'))
  const path = `/exports/${large.activeVersion.id}`
  const downloads = Array.from({ length: 5 }, () => open(busy, 'GET', path))
  for (const { request } of downloads) request.end()
  const responses = await Promise.all(downloads.map(({ response }) => response))
  const [refused] = responses.filter(({ statusCode }) => statusCode === 429)
  const stalled = responses.filter(({ statusCode }) => statusCode === 200)
  expect([stalled.length, refused.headers['retry-after']]).toEqual([4, '5'])
  expect((await json(refused)).errors).toMatchObject([
    { message: expect.stringMatching(/^This project has 4 exports/), extensions: { code: 'RATE_LIMITED' } },
  ])

  const burst = Array.from({ length: 6 }, () => other.fetch(`/exports/${small.activeVersion.id}`))
  for (const response of await Promise.all(burst)) expect(await response.text()).toBe('{"input":"a"}\n')

  await expect.poll(async () => (await busy.fetch(path, { method: 'HEAD' })).status).toBe(200)
  const endings = await Promise.allSettled(stalled.map((response) => once(response.resume(), 'end')))
  expect(endings.map(({ reason }) => reason?.code)).toContain('ECONNRESET')
})

test('uploads have a quota for each uploader and each organization, which deleting one frees', async () => {
  const [team, other] = [await forge.tenant(), await forge.tenant()]
  const [first, second, third] = await Promise.all([1, 2, 3].map(() => team.key('MEMBER')))
  const query = (text, values?) => sql(forge.install.env.FORGE_DATABASE_URL, text, values)
  const countOf = async (key) => (await query('SELECT FROM "Upload" WHERE "createdBy" = $1', [key.keyId])).length
  const tryUpload = async (key) => (await key.upload('a.csv', 'input\na\n')).errors?.[0]

  // An upload takes its room as soon as it has said how large it is.
  const declared = [1, 2, 3, 4].map(() => open(first, 'POST', '/uploads?name=a.csv', { 'content-length': 500e6 }))
  expect((await Promise.race(declared.map(({ response }) => response))).statusCode).toBe(429)
  expect(await countOf(first)).toBe(3)
  expect(await tryUpload(first)).toMatchObject({
    message: expect.stringMatching(/^Your uploads that are not yet imported may take 1.5 GB.* 60 minutes/),
    extensions: { code: 'RATE_LIMITED' },
  })
  const unknownLength = open(first, 'POST', '/uploads?name=a.csv')
  unknownLength.request.write('input\n')
  expect((await unknownLength.response).statusCode).toBe(429)

  const { id } = await second.upload('a.csv', 'input\na\n')
  await query('UPDATE "Upload" SET bytes = 1.5e9 WHERE id = $1', [uuidIn(id)])
  expect((await tryUpload(third)).message).toMatch(/^Your organization's uploads/)
  expect(await tryUpload(await other.key('MEMBER'))).toBeUndefined()

  const deleteAs = async (key) => (await key.fetch(`/uploads/${id}`, { method: 'DELETE' })).status
  expect([await deleteAs(third), await deleteAs(second), await tryUpload(third)]).toEqual([404, 204, undefined])
  for (const { request } of declared) request.destroy()
  await expect.poll(() => countOf(first)).toBe(0)
})

test('a batch of spans that is decoded on a thread is stored as a small one is', async () => {
  const team = await forge.tenant()
  const key = await team.key('MEMBER')
  const post = async (body) =>
    key.fetch('/v1/traces', { method: 'POST', headers: { 'content-type': 'application/json' }, body })
  const attributes = { long: 9007199254740993n, nested: [{ share: 0.5, isLosslessNumber: true, value: '}' }] }
  async function stored(padding) {
    const job = uuidIn((await team.start({ url: NOWHERE })).id)
    const traceId = `${job.replaceAll('-', '').slice(0, 24)}00000001`
    const spans = Array.from({ length: 1002 }, (_, number) => otlpSpan(traceId, number, attributes))
    const reply = await (await post(JSON.stringify(otlpRequest(spans)) + padding)).json()
    const text = 'SELECT "spanId", attributes::text FROM "Span" WHERE "traceId" = $1 ORDER BY 1'
    return { reply, rows: await sql(forge.install.env.FORGE_DATABASE_URL, text, [traceId]) }
  }
  const [small, large] = [await stored(''), await stored(' '.repeat(2_000_000))]
  expect([small.rows.length, small.reply.partialSuccess.rejectedSpans]).toEqual([1000, '2'])
  expect(large).toEqual(small)
  expect(await (await post('{'.padEnd(2_100_000))).json()).toEqual({ code: 3, message: 'The body is not valid JSON.' })
})
