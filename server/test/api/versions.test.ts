import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { recordStatements } from '../support/statements.ts'

const forge = useForge()

const createPrompt = (team, name, template = 'Be brief') =>
  team.run(
    'mutation ($input: CreatePromptInput!) { createPrompt(input: $input) { id slug revision activeVersion { id } } }',
    {
      input: { project: team.project, name, version: { template, notes: 'first' } },
    },
  )

const addPrompt = (team, id, template) =>
  team.run(
    'mutation ($id: ID!, $template: String!) { createPromptVersion(promptId: $id, input: { template: $template }) { id number isActive } }',
    { id, template },
  )

const createDataset = (team, version) =>
  team.run(
    'mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { id activeVersion { id itemCount } } }',
    {
      input: { project: team.project, name: 'cases', version },
    },
  )

const addDataset = (team, id, input) =>
  team.run(
    'mutation ($id: ID!, $input: DatasetVersionInput!) { createDatasetVersion(datasetId: $id, input: $input) { id number isActive } }',
    { id, input },
  )

async function logOf(team, id) {
  const { pointerLog } = await team.node(
    id,
    '... on Artifact { pointerLog { nodes { kind from { number } to { number } reason job { id } } } }',
  )
  return pointerLog.nodes
    .map(({ kind, from, to, reason, job }) => [kind, from?.number, to?.number, reason ?? job?.id])
    .reverse()
}

test('every move of the pointer is one row of the log', async () => {
  const team = await forge.tenant()
  const prompt = await createPrompt(team, 'Refund Wording')
  const second = await addPrompt(team, prompt.id, 'Be kind')
  expect([prompt.slug, second.number, second.isActive]).toEqual(['refund-wording', 2, false])
  expect(await addPrompt(team, prompt.id, 'Be kind')).toEqual(second)

  await team.act('promoteVersion', second.id, 'reason: "Softer"')
  await team.act('promoteVersion', second.id, 'reason: "Again"')
  await team.act('promoteVersion', prompt.activeVersion.id, 'reason: "Complaints"')
  await team.act('archiveArtifact', prompt.id, 'reason: "Unused"')
  await expect(addPrompt(team, prompt.id, 'New')).rejects.toThrow(/archived/)
  await expect(team.act('promoteVersion', second.id)).rejects.toThrow(/archived/)
  await team.act('restoreArtifact', prompt.id)
  expect(await logOf(team, prompt.id)).toEqual([
    ['PROMOTION', undefined, 1, undefined],
    ['PROMOTION', 1, 2, 'Softer'],
    ['ROLLBACK', 2, 1, 'Complaints'],
    ['DEPRECATION', 1, undefined, 'Unused'],
    ['RESTORATION', undefined, 1, undefined],
  ])
})

test('versions made at once get distinct numbers', async () => {
  const team = await forge.tenant()
  const prompt = await createPrompt(team, 'raced')
  const versions = await Promise.all(['a', 'b', 'c', 'd', 'e'].map((template) => addPrompt(team, prompt.id, template)))
  expect(versions.map(({ number }) => number).sort()).toEqual([2, 3, 4, 5, 6])
})

test('an agent gets a new version for a new label or setting, and not for a new commit, note or secret', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent()
  const numberOf = async (agent) => (await team.evaluate({ url, agent })).agentVersion.number
  const headers = (value) => [{ name: 'X-Key', value }]
  expect(await numberOf({ label: 'a', gitCommit: '1', headers: headers('one') })).toBe(1)
  expect(await numberOf({ label: 'a', gitCommit: '2', notes: 'later', headers: headers('two') })).toBe(1)
  expect(await numberOf({ label: 'b', headers: headers('two') })).toBe(2)
  expect(await numberOf({ label: 'b' })).toBe(3)
  expect(await numberOf({ label: 'b', output: '$.output' })).toBe(4)
})

test('an edit that sends back the default body makes no version', async () => {
  const team = await forge.tenant()
  const { agent, agentVersion } = await team.evaluate({ url: (await mockAgent()).url })
  const shown = await team.node(agentVersion.id, '... on AgentVersion { url protocol body }')
  const saved = await team.run(
    'mutation ($id: ID!, $input: AgentVersionInput!) { createAgentVersion(agentId: $id, input: $input) { number } }',
    { id: agent.id, input: { ...shown, secretsFrom: agentVersion.id } },
  )
  expect(saved.number).toBe(1)
})

test('promoting a job promotes what it pinned and names it as the baseline', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent()
  const first = await team.evaluate({ url, template: '{{input}}' })
  const second = await team.evaluate({ url, template: '{{input}}', agent: { label: 'next' } })
  await team.act('promoteEvaluation', second.id)
  await team.act('promoteEvaluation', second.id)
  expect((await logOf(team, first.agent.id)).slice(1)).toEqual([['PROMOTION', 1, 2, second.id]])
  expect((await logOf(team, first.promptVersion.prompt.id)).slice(1)).toEqual([['PROMOTION', 1, 1, second.id]])
})

test('names that share a slug are not one artifact, and a deleted one frees its name', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent()
  const { agent } = await team.evaluate({ url, name: 'C++ Helper' })
  expect((await team.evaluate({ url, name: 'c++ helper' })).agent).toEqual(agent)
  await expect(team.start({ url, name: 'C# Helper' })).rejects.toMatchObject({ code: 'CONFLICT' })
  await team.act('deleteArtifact', agent.id)
  expect((await team.evaluate({ url, name: 'C# Helper' })).agent).not.toEqual(agent)
  expect((await team.node(team.project, '... on Project { agents { nodes { name } } }')).agents.nodes).toEqual([
    { name: 'C# Helper' },
  ])
})

test('an edit from a stale copy is a conflict', async () => {
  const team = await forge.tenant()
  const { id, revision } = await createPrompt(team, 'edited')
  await team.act('updateArtifact', id, `input: { revision: ${revision}, name: "Renamed", tags: ["a"] }`)
  await expect(team.act('updateArtifact', id, `input: { revision: ${revision}, name: "Lost" }`)).rejects.toMatchObject({
    code: 'CONFLICT',
  })
  const found = await team.run(
    'query ($project: ID!) { prompt(project: $project, slug: "edited") { name tags } }',
    team,
  )
  expect(found).toEqual({ name: 'Renamed', tags: ['a'] })
})

test('a secret is not replaced from a stale copy', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  const { agent } = await team.start({ url, agent: { headers: [{ name: 'X-Key', value: 'first' }] } })
  const { activeVersion } = await team.node(agent.id, '... on Agent { activeVersion { headers { updatedAt } } }')
  const read = `url: "${url}", previousUpdatedAt: "${activeVersion.headers[0].updatedAt}"`
  const replace = (value) =>
    team.act('replaceSecretHeaders', agent.id, `${read}, headers: [{ name: "X-Key", value: "${value}" }]`)
  await replace('second')
  await expect(replace('lost')).rejects.toMatchObject({ code: 'CONFLICT' })
})

test('a renamed artifact answers to both names, and a private one says why it does not', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  const { agent } = await team.start({ url, name: 'bot' })
  await team.act('updateArtifact', agent.id, 'input: { revision: 1, name: "Helper" }')
  for (const name of ['bot', 'helper']) expect((await team.start({ url, name })).agent).toEqual(agent)
  expect((await team.start({ url, name: 'H_lper' })).agent).not.toEqual(agent)
  await team.act('updateAgent', agent.id, 'input: { revision: 2, visibility: PRIVATE }')
  await expect((await team.key('MEMBER')).start({ url, name: 'bot' })).rejects.toThrow(/It is private/)
})

test('the same content in any format makes no new dataset version, and a new one is active at once', async () => {
  const team = await forge.tenant()
  const csv = 'input,expected,topic\n你好 🙂,007,a\n'
  const dataset = await createDataset(team, {
    uploadId: (await team.upload('cases.csv', `\ufeff${csv.replaceAll('\n', '\r\n')}`)).id,
  })
  const first = { id: dataset.activeVersion.id, number: 1, isActive: true }
  const lines = jsonl([{ topic: 'a', input: '你好 🙂', expected: '007' }])
  expect(
    await addDataset(team, dataset.id, { uploadId: (await team.upload('cases.jsonl.gz', gzipSync(lines))).id }),
  ).toEqual(first)
  expect(await addDataset(team, dataset.id, { format: 'CSV', text: `${csv}more,1,b\n` })).toMatchObject({
    number: 2,
    isActive: true,
  })
  expect(await addDataset(team, dataset.id, { format: 'CSV', text: csv })).toEqual(first)
})

test('a large upload is stored whole, and a fault in its last line stores nothing', async () => {
  const team = await forge.tenant()
  const lines = jsonl(echoItems(30_000))
  const uploadId = (await team.upload('big.jsonl', `${lines}{"input":`)).id
  await expect(createDataset(team, { uploadId })).rejects.toThrow(/big\.jsonl: .*30001/)
  const { activeVersion } = await createDataset(team, { uploadId: (await team.upload('big.jsonl', lines)).id })
  const fields =
    'items(search: "M-29999") { totalCount nodes { id sequence } } statistics { duplicateCount maxInputLength }'
  const { items, statistics } = await team.node(activeVersion.id, `... on DatasetVersion { ${fields} }`)
  expect([activeVersion.itemCount, items.totalCount, items.nodes[0].sequence]).toEqual([30_000, 1, 30_000])
  expect(statistics).toEqual({ duplicateCount: 0, maxInputLength: 10 })
  expect(await team.node(items.nodes[0].id, '... on DatasetItem { input }')).toEqual({ input: 'item-29999' })
})

test('two versions are compared by field, by word and by item', async () => {
  const team = await forge.tenant()
  const diff = (from, to, fields) =>
    team.run(`query ($from: ID!, $to: ID!) { versionDiff(from: $from, to: $to) { ${fields} } }`, {
      from: from.id,
      to: to.id,
    })
  const prompt = await createPrompt(team, 'diffed', 'Be very brief')
  const words = [
    ['SAME', 'Be '],
    ['REMOVED', 'very'],
    ['ADDED', 'quite'],
    ['SAME', ' brief'],
  ].map(([kind, text]) => ({ kind, text }))
  expect(
    await diff(
      prompt.activeVersion,
      await addPrompt(team, prompt.id, 'Be quite brief'),
      'fields { path words { kind text } }',
    ),
  ).toEqual({
    fields: [{ path: 'template', words }],
  })

  const dataset = await createDataset(team, {
    format: 'CSV',
    text: 'input,expected,lang\nsame,1,\ngone,1,\ntwin,1,en\ntwin,2,de\nedit,1,\n',
  })
  const next = await addDataset(team, dataset.id, {
    format: 'CSV',
    text: 'input,expected,lang\ntwin,2,de\nedit,9,\ntwin,1,fr\nnew,1,\nsame,1,\n',
  })
  const { items } = await diff(
    dataset.activeVersion,
    next,
    'items { totalCount nodes { kind before { sequence } after { sequence } } }',
  )
  expect([
    items.totalCount,
    ...items.nodes.map(({ kind, before, after }) => [kind, before?.sequence, after?.sequence]),
  ]).toEqual([4, ['CHANGED', 5, 2], ['CHANGED', 3, 3], ['ADDED', undefined, 4], ['REMOVED', 2, undefined]])
})

test('a prompt is previewed against an item, without its expected value', async () => {
  const team = await forge.tenant()
  const dataset = await createDataset(team, { format: 'CSV', text: 'input,answer\nhello,secret\n' })
  const { items } = await team.node(dataset.activeVersion.id, '... on DatasetVersion { items { nodes { id } } }')
  const preview = async (template) =>
    team.node(
      (await createPrompt(team, template, template)).activeVersion.id,
      `... on PromptVersion { preview(itemId: "${items.nodes[0].id}") }`,
    )
  expect(await preview('Be brief')).toEqual({ preview: 'Be brief\n\nhello' })
  await expect(preview('Say {{answer}}')).rejects.toThrow(/offers no "answer"/)
})

test('a nested read takes as many statements for 12 prompts as for 2', async () => {
  async function statementsFor(count) {
    const team = await forge.tenant()
    for (let i = 0; i < count; i++) await addPrompt(team, (await createPrompt(team, `p${i}`)).id, 'second')
    const fields =
      'activeVersion { number } versions { totalCount nodes { isActive createdBy { name } } } pointerLog { nodes { to { number } } }'
    const statements = await recordStatements(forge.server, async () => {
      const { prompts } = await team.node(team.project, `... on Project { prompts { nodes { ${fields} } } }`)
      expect(prompts.nodes.map(({ versions }) => versions.nodes.length)).toEqual(Array(count).fill(2))
    })
    return statements.length
  }
  const few = await statementsFor(2)
  expect(few).toBeGreaterThan(3)
  expect(await statementsFor(12)).toBe(few)
})
