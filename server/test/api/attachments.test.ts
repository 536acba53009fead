import { PROVIDER_TYPES } from '@broks-forge/sdk/schema/provider'
import { describe, expect, test } from 'vitest'
import { erase } from '../support/erasure.ts'
import { useForge } from '../support/forge.ts'
import { dataUrl, flac, mp3, pdf, png, sha256, wav, withFiles } from '../support/media.ts'
import { barrier, jsonl, mockAgent } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'

const forge = useForge()

const FILES = { 'a.png': png(), 'b.pdf': pdf(), 'c.mp3': mp3() }
const base64 = (name) => FILES[name].toString('base64')
const ALL = [{ input: ['Look', { file: 'a.png' }, { file: 'docs/b.pdf' }, { file: 'c.mp3' }] }]
const IMAGE = { type: 'image_url', image_url: { url: dataUrl('image/png', FILES['a.png']) } }
const PARTS = [
  { type: 'text', text: 'Look' },
  IMAGE,
  { type: 'file', file: { filename: 'b.pdf', file_data: dataUrl('application/pdf', FILES['b.pdf']) } },
  { type: 'input_audio', input_audio: { data: base64('c.mp3'), format: 'mp3' } },
]
const PICTURE = [{ input: { file: 'a.png' } }]

const create = (api, name, version) =>
  api.run('mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { id activeVersion { id } } }', {
    input: { project: api.project, name, version },
  })
const addVersion = (api, id, input) =>
  api.run(
    'mutation ($id: ID!, $input: DatasetVersionInput!) { createDatasetVersion(datasetId: $id, input: $input) { id } }',
    { id, input },
  )
const download = (api, content, project = api.project) => api.fetch(`/attachments/${project}/${sha256(content)}`)
const findMissing = (api, content, project = api.project) =>
  api.run('query ($project: String!, $hashes: [String!]!) { missingAttachments(project: $project, hashes: $hashes) }', {
    project,
    hashes: [sha256(content)],
  })

/** Gives the bodies that the agent got. */
async function send(agent, items = ALL, { reply = () => ({ output: 'ok' }), files = FILES, ...rest } = {}) {
  const [team, server] = [await forge.tenant(), await mockAgent(reply)]
  const job = await team.evaluate({ url: server.url, agent, dataset: await withFiles(team, items, files), ...rest })
  return { team, job, bodies: server.requests.map(({ body }) => body) }
}

describe('a file is sent', () => {
  test('as content parts in a JSON body and to OPENAI_CHAT, and the run holds only its reference', async () => {
    const { team, job, bodies } = await send({ body: '{"q":"{{input}}","all":"{{run.messages}}"}' })
    expect(bodies).toEqual([{ q: PARTS, all: [{ role: 'user', content: PARTS }] }])
    const stored = JSON.stringify(await team.runs(job.id))
    expect([stored.includes(sha256(FILES['a.png'])), stored.includes(base64('a.png'))]).toEqual([true, false])
    const chat = await send({ protocol: 'OPENAI_CHAT', model: 'm' })
    expect(chat.bodies[0].messages).toEqual([{ role: 'user', content: PARTS }])
  })

  test("in its place in a text prompt or a chat prompt, and in later turns' history", async () => {
    const agent = { body: '{"messages":"{{run.messages}}"}' }
    const text = await send(agent, PICTURE, { template: 'Before {{input}} after' })
    const around = [{ type: 'text', text: 'Before ' }, IMAGE, { type: 'text', text: ' after' }]
    expect(text.bodies[0].messages).toEqual([{ role: 'user', content: around }])
    const system = { role: 'system', content: 'Be "brief"' }
    const prompt = { name: 'chat', version: { messages: [system] } }
    const { bodies } = await send(agent, [{ turns: [{ user: { file: 'a.png' } }, 'And?'] }], { prompt })
    expect(bodies[1].messages).toEqual([
      system,
      { role: 'user', content: [IMAGE] },
      { role: 'assistant', content: 'ok' },
      { role: 'user', content: 'And?' },
    ])
  })

  test('to LangGraph as content blocks, although the state that repeats it is over the limit of a reply', async () => {
    const files = { ...FILES, 'b.pdf': pdf(9_000_000) }
    const reply = ({ input }) => ({ messages: [...input.messages, { type: 'ai', content: 'seen' }] })
    const { team, job, bodies } = await send({ protocol: 'LANGGRAPH' }, ALL, { reply, files })
    const [, image, document, audio] = bodies[0].input.messages[0].content
    expect(image).toEqual(IMAGE)
    expect({ ...document, data: sha256(Buffer.from(document.data, 'base64')) }).toEqual({
      type: 'file',
      source_type: 'base64',
      mime_type: 'application/pdf',
      data: sha256(files['b.pdf']),
      metadata: { filename: 'b.pdf' },
    })
    expect(audio).toMatchObject({ type: 'audio', mime_type: 'audio/mp3', data: base64('c.mp3') })
    expect(await team.runs(job.id)).toMatchObject([{ output: 'seen', toolCalls: [] }])
  })

  test.each([
    [
      '0.3',
      { kind: 'text', text: 'Look' },
      { kind: 'file', file: { name: 'a.png', mimeType: 'image/png', bytes: base64('a.png') } },
    ],
    ['1.0', { text: 'Look' }, { filename: 'a.png', mediaType: 'image/png', raw: base64('a.png') }],
  ])('to A2A %s as a file part', async (a2aVersion, ...parts) => {
    const { bodies } = await send({ protocol: 'A2A', a2aVersion }, [{ input: ['Look', { file: 'a.png' }] }])
    expect(bodies[0].params.message.parts).toEqual(parts)
  })

  test('again after a redirect and after a failure', async () => {
    const reply = (_body, { call, response }) =>
      call < 3
        ? void response.writeHead(call === 1 ? 307 : 503, { location: '/x', 'retry-after': '0' }).end()
        : { output: 'ok' }
    const { job, bodies } = await send({}, PICTURE, { reply })
    expect(bodies).toEqual(Array(3).fill({ input: [IMAGE] }))
    expect(job.summary.errored).toBe(0)
  })

  test('by more calls at once than the files in memory would allow', async () => {
    const files = Object.fromEntries([1, 2, 3, 4].map((number) => [`${number}.pdf`, pdf(16_000_000)]))
    const { open, opened } = barrier()
    const reply = (_body, { call }) => (call === 4 && open({ output: 'ok' }), opened)
    const items = Object.keys(files).map((file) => ({ input: { file } }))
    const { job, bodies } = await send({}, items, { reply, files, concurrency: 4 })
    const hashes = bodies.map(({ input }) => sha256(Buffer.from(input[0].file.file_data.split(',')[1], 'base64')))
    expect(hashes.sort()).toEqual(Object.values(files).map(sha256).sort())
    expect(job.summary.errored).toBe(0)
  })

  test.each(PROVIDER_TYPES)('to %s, or the job is refused', async (type) => {
    const team = await forge.tenant()
    const server = await mockAgent((_body, { response }) => refuse(response, 400, 'Seen'))
    const keys =
      type === 'AWS_BEDROCK'
        ? { region: 'eu-west-1', accessKeyId: 'AKID', secretAccessKey: 'aws-secret' }
        : { apiKey: 'the-key' }
    const providers = [{ name: 'p', type, url: `${server.url}v1`, model: 'm', ...keys }]
    const outcomes = []
    for (const [file, content] of Object.entries(FILES)) {
      const dataset = await withFiles(team, [{ input: { file } }], { [file]: content })
      const outcome = team.evaluate({ agent: { provider: 'p' }, providers, dataset }).then(
        () => server.requests.at(-1).raw.includes(content.toString('base64')) && 'sent',
        ({ message }) => (/cannot be sent a file of the type/.test(message) ? 'refused' : message),
      )
      outcomes.push(await outcome)
    }
    const count = /COHERE|GROQ|DEEPSEEK|OLLAMA/.test(type) ? 1 : /ANTHROPIC|BEDROCK|MISTRAL/.test(type) ? 2 : 3
    expect(outcomes).toEqual(Array(3).fill('refused').fill('sent', 0, count))
    const signed = server.requests.filter(({ raw, headers }) => headers['x-amz-content-sha256'] === sha256(raw))
    expect(signed).toHaveLength(type === 'AWS_BEDROCK' ? count : 0)
  })

  test('or the job is refused, where the request could not hold it', async () => {
    const files = { 'd.flac': flac() }
    await expect(
      send({ protocol: 'OPENAI_CHAT', model: 'm' }, [{ input: { file: 'd.flac' } }], { files }),
    ).rejects.toThrow(/OpenAI chat protocol cannot be sent a file of the type audio\/flac/)
    await expect(send({ body: '{"q":"Q: {{input}}"}' })).rejects.toThrow(/\{\{input\}\} inside a longer text/)
  })

  test('to a judge and a custom scorer, and a judge that cannot take it gives no score', async () => {
    const judge = await mockProvider({ chat: () => '{"reasoning":"fine","score":1}' })
    const scorer = await mockAgent(() => ({ score: 1 }))
    const providers = ['CUSTOM', 'GROQ'].map((type) => ({
      name: type,
      type,
      url: judge.url,
      model: 'm',
      apiKey: 'the-key',
    }))
    const metrics = [
      { type: 'LLM_JUDGE', label: 'sees', provider: 'CUSTOM' },
      { type: 'LLM_JUDGE', label: 'blind', provider: 'GROQ' },
      { type: 'CUSTOM', url: scorer.url },
    ]
    const { job } = await send({}, [{ turns: [{ user: ALL[0].input }, 'And?'] }], { providers, metrics })
    expect(judge.requests).toHaveLength(1)
    const [text, ...parts] = judge.requests[0].body.messages[1].content
    expect(parts).toEqual(PARTS.slice(1))
    expect(text.text).toMatch(/\[image 1\].*\[file 1\].*\[file 2\]/)
    expect(scorer.requests[0].body.files.map(({ file, data }) => [file, data])).toEqual([
      ['a.png', base64('a.png')],
      ['docs/b.pdf', base64('b.pdf')],
      ['c.mp3', base64('c.mp3')],
    ])
    expect(job.summary.metrics.map(({ passed, unscored }) => [passed, unscored])).toEqual([
      [1, 0],
      [0, 1],
      [1, 0],
    ])
  })
})

describe('an import', () => {
  test.each([
    [{}, /item at .*"a.png" is missing/],
    [{ 'a.png': '<svg onload="alert(1)"/>' }, /item at .*"a.png" is not, by its content, a PNG/],
    [{ 'a.png': wav(20_000_001) }, /item at .*"a.png" is over the limit of 20 MB/],
  ])('refuses a bad file with its item (%#)', async (files, message) => {
    const team = await forge.tenant()
    await expect(create(team, 'cases', await withFiles(team, PICTURE, files))).rejects.toThrow(message)
  })

  test('refuses two paths that would be one upload', async () => {
    const team = await forge.tenant()
    const items = ['x/a.png', 'y/a.png'].map((file) => ({ input: { file } }))
    await expect(create(team, 'cases', await withFiles(team, items, FILES))).rejects.toThrow(/would be the same upload/)
  })

  test('takes { file } in JSON or CSV as data, unless it is told otherwise', async () => {
    const [team, agent] = [await forge.tenant(), await mockAgent(() => ({ output: 'ok' }))]
    await team.evaluate({ url: agent.url, items: PICTURE })
    const { attachments } = await withFiles(team, [], FILES)
    const text = 'input\n"{""file"": ""a.png""}"\n'
    await team.evaluate({ url: agent.url, dataset: { format: 'CSV', text, attachments } })
    expect(agent.requests.map(({ body }) => body.input)).toEqual([{ file: 'a.png' }, [IMAGE]])
  })

  test('makes the same version from an export, and an edited item from a changed file', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent(() => ({ output: 'ok' }))]
    const items = [...PICTURE, { turns: [{ user: { file: 'a.png' } }] }, { input: 'plain' }]
    const before = await team.evaluate({ url, dataset: await withFiles(team, items, FILES) })
    const { id, dataset } = before.datasetVersion
    for (const format of ['JSONL', 'YAML']) {
      const text = await (await team.fetch(`/exports/${id}?format=${format.toLowerCase()}`)).text()
      expect(await addVersion(team, dataset.id, { format, text })).toEqual({ id })
    }
    const after = await team.evaluate({ url, dataset: await withFiles(team, items, { 'a.png': png() }) })
    const diff = await team.run(
      `{ versionDiff(from: "${id}", to: "${after.datasetVersion.id}") { items { nodes { kind } } } }`,
    )
    expect(diff.items.nodes).toEqual([{ kind: 'CHANGED' }, { kind: 'CHANGED' }])
  })

  test('keeps the files through an edit, which may bring another', async () => {
    const [team, other] = [await forge.tenant(), png()]
    const { activeVersion } = await create(team, 'cases', await withFiles(team, PICTURE, FILES))
    const { attachments } = await withFiles(team, [], { 'new.png': other })
    const { items } = await team.run(
      'mutation ($id: ID!, $input: EditDatasetItemsInput!) { editDatasetItems(versionId: $id, input: $input) { items { nodes { input } } } }',
      { id: activeVersion.id, input: { add: [{ input: '{"file":"new.png"}', inputIsJson: true }], attachments } },
    )
    expect(items.nodes.map(({ input }) => JSON.parse(input).attachment)).toEqual(
      [FILES['a.png'], other].map((content) => `sha256:${sha256(content)}`),
    )
  })

  test('takes more files than the quota has for other uploads', async () => {
    const key = await (await forge.tenant()).key('MEMBER')
    const { id } = await key.upload('0.png', png())
    await forge.server.services.db.$executeRaw`
      INSERT INTO "Upload" SELECT gen_random_uuid(), "fileName", "createdAt", "createdBy", bytes, "organizationId", "mediaType", sha256
      FROM "Upload", generate_series(1, 600) WHERE id = ${id.slice('upload:'.length)}::uuid`
    expect(await key.upload('1.png', png())).toHaveProperty('id')
  })
})

test('a file is served only to its project, as a download, and no other can use its hash or upload', async () => {
  const [team, other, content] = [await forge.tenant(), await (await forge.tenant()).key('ADMIN'), png()]
  const { activeVersion } = await create(team, 'cases', await withFiles(team, PICTURE, { 'a.png': content }))
  const response = await download(await team.key('VIEWER'), content)
  expect(Buffer.from(await response.arrayBuffer())).toEqual(content)
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'image/png',
    'content-disposition': 'attachment',
    'content-security-policy': expect.stringContaining('sandbox'),
    'x-content-type-options': 'nosniff',
  })
  const refused = [
    download(forge.as(), content, team.project),
    download(other, content, team.project),
    download(other, content),
  ]
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([401, 404, 404])
  expect(await findMissing(team, content)).toEqual([])
  for (const project of [team.project, other.project])
    expect(await findMissing(other, content, project)).toHaveLength(1)

  const text = await (await team.fetch(`/exports/${activeVersion.id}`)).text()
  const byHash = { items: PICTURE, attachments: [{ name: 'a.png', sha256: sha256(content) }] }
  for (const version of [{ format: 'JSONL', text }, byHash])
    await expect(create(other, 'cases', version)).rejects.toThrow(/is not in this project/)
  await expect(create(other, 'cases', await withFiles(team, PICTURE, { 'a.png': content }))).rejects.toThrow(/upload/)
  const forged = jsonl([{ input: { ...JSON.parse(text).input, mediaType: 'application/pdf' } }])
  await expect(create(team, 'forged', { format: 'JSONL', text: forged })).rejects.toThrow(/another size or type/)
})

test('a file is stored once, and erased with the last dataset that uses it, or with its project', async () => {
  const [team, shared, own] = [await forge.tenant(), pdf(50_000), png()]
  const items = [{ input: [{ file: 's.pdf' }, { file: 'o.png' }] }]
  const first = await create(team, 'first', await withFiles(team, items, { 's.pdf': shared, 'o.png': own }))
  const second = await create(
    team,
    'second',
    await withFiles(team, [{ input: { file: 't.pdf' } }], { 't.pdf': shared }),
  )
  const { storage } = await team.node(team.project, '... on Project { storage { fileBytes } }')
  expect(Math.floor(storage.fileBytes / 10_000)).toBe(5)
  const statuses = () => Promise.all([shared, own].map(async (content) => (await download(team, content)).status))
  await erase(team, first.id)
  expect(await statuses()).toEqual([200, 404])
  await erase(team, second.id)
  expect(await statuses()).toEqual([404, 404])

  await create(team, 'third', await withFiles(team, PICTURE, { 'a.png': own }))
  await erase(team, team.project)
  expect(await forge.server.services.db.attachment.count({ where: { sha256: sha256(own) } })).toBe(0)
})
