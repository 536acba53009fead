// Keys in a URL, a body or parameters.
import { expect, test } from 'vitest'
import { sha256 } from '../../src/platform/fingerprint.ts'
import { fingerprintSettings } from '../../src/versions/secret-versions.ts'
import { exportOf } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'
import { tablesHolding } from '../support/stored-text.ts'

const forge = useForge()

const keyFor = (place) => `hunter-${place}-0123456789`

/** Refuses as FastAPI and Apache do, quoting what it was sent. */
const quoting = (body, { request, response }) => refuse(response, 422, JSON.stringify([request.url, body]))

async function careless() {
  const team = await forge.tenant()
  const agent = await mockAgent((body, exchange) =>
    !body || body.q === 'item-0' ? quoting(body, exchange) : { output: body.q },
  )
  const scorer = await mockAgent((body, exchange) => (body.input === 'item-1' ? quoting(body, exchange) : { score: 1 }))
  const judge = await mockProvider({ chat: quoting })
  const provider = await team.run(
    `mutation ($input: ProviderInput!) { createProvider(project: "${team.project}", input: $input) { id } }`,
    {
      input: { name: 'judge', type: 'CUSTOM', url: `${judge.url}?key=${keyFor('judge')}` },
    },
  )
  const run = (build, gate?) =>
    team.evaluate({
      url: `${agent.url}{{secret:${keyFor('path')}}}?code=${keyFor(`url${build}`)}`,
      agent: {
        label: `build ${build}`,
        body: JSON.stringify({ q: '{{input}}', api_key: keyFor(`body${build}`), more: '{{parameters.password}}' }),
        parameters: { password: keyFor(`parameter${build}`) },
      },
      metrics: [
        { type: 'CUSTOM', url: `${scorer.url}?code=${keyFor('scorer')}` },
        {
          type: 'LLM_JUDGE',
          provider: provider.id,
          model: 'mock-model',
          rubric: 'Right',
          parameters: { pass: `{{secret:${keyFor('judging')}}}` },
        },
      ],
      gate,
    })
  return { team, agent, scorer, judge, provider, run }
}

test('such a key is sent, and is in no run or report even when it is echoed', async () => {
  const { team, agent, scorer, judge, run } = await careless()
  const job = await run(2, { baseline: (await run(1)).id })
  expect(agent.requests.at(-1)).toMatchObject({
    url: `/${keyFor('path')}?code=${keyFor('url2')}`,
    body: { api_key: keyFor('body2'), more: keyFor('parameter2') },
  })
  expect(scorer.requests.at(-1).url).toBe(`/?code=${keyFor('scorer')}`)
  expect(judge.requests.at(-1)).toMatchObject({
    url: `/v1/chat/completions?key=${keyFor('judge')}`,
    body: { pass: keyFor('judging') },
  })
  const [errored, graded] = await team.runs(job.id)
  for (const text of [errored.error, ...graded.results.map(({ detail }) => detail)]) expect(text).toContain('=[secret]')
  for (const format of ['json', 'jsonl', 'html', 'markdown', 'junit', 'csv'])
    expect(await exportOf(team, job, format), format).not.toContain('hunter')
})

test('a version that holds an issued key as plain text stays the same version, and loses the key', async () => {
  const [team, agent] = [await forge.tenant(), await mockAgent()]
  const path = `/sk-${'k7Qm2xVb9Zr4Lp8w'.repeat(2)}`
  const url = new URL(path, agent.url).href
  const { db } = forge.server.services
  const where = { artifactId: (await team.evaluate({ url: agent.url })).agent.id.split(':')[1] }
  const content = { ...(await db.version.findFirstOrThrow({ where })).content, url }
  await db.version.updateMany({ where, data: { content, fingerprint: fingerprintSettings(content) } })
  for (let job = 0; job < 2; job++) await team.evaluate({ url })
  expect(agent.requests.at(-1).url).toBe(path)
  expect(await db.version.findMany({ where })).toMatchObject([{ content: { url: `${agent.url}[secret]` } }])
})

test('it is in no table, and nobody reads it', async () => {
  const { team, provider, run } = await careless()
  const [first, second] = [await run(1), await run(2)]
  await team.run(`mutation { checkAgentHealth(id: "${first.agent.id}") { state } }`)
  const { revision } = await team.node(first.agent.id, '... on Agent { revision }')
  const health = await mockAgent(quoting)
  const healthUrl = `${health.url}?token=${keyFor('health')}`
  await team.act('updateAgent', first.agent.id, `input: { revision: ${revision}, healthUrl: "${healthUrl}" }`)
  await team.run(`mutation { checkAgentHealth(id: "${first.agent.id}") { state } }`)
  await team.act(
    'updateAgent',
    first.agent.id,
    `input: { revision: ${revision + 1}, healthUrl: "${health.url}up?token=[secret]" }`,
  )
  await team.run(`mutation { checkAgentHealth(id: "${first.agent.id}") { state } }`)
  expect(health.requests.map(({ url }) => url)).toEqual(['/', '/up'].map((path) => `${path}?token=${keyFor('health')}`))
  const settings = `{
    agent: node(id: "${first.agent.id}") { ... on Agent { healthUrl } }
    provider: node(id: "${provider.id}") { ... on Provider { url } }
    evaluationJob(id: "${first.id}") {
      agentVersion { url body parameters } metrics { options } profileVersion { metrics { options } } } }`
  const derived = `{
    node(id: "${first.agent.id}") { ... on Agent { healthChecks { nodes { probe detail } } } }
    versionDiff(from: "${first.agentVersion.id}", to: "${second.agentVersion.id}") { fields { before after } }
    comparison(baseline: "${first.id}", candidate: "${second.id}") { changedPins { fields { before after } } }
    ask(project: "${team.project}", question: "What changed in bot between v1 and v2?") { steps { text } } }`
  async function keysRead(role, query) {
    const { data, errors } = await (await team.key(role)).raw(query)
    expect(errors).toBeUndefined()
    return [/hunter/g, /\[secret/g].map((pattern) => JSON.stringify(data).match(pattern)?.length ?? 0)
  }
  expect(await keysRead('ADMIN', settings)).toEqual([0, 10])
  expect(await keysRead('ADMIN', derived)).toEqual([0, expect.toSatisfy((masks) => masks > 3)])
  expect(await tablesHolding(forge.install.env.FORGE_DATABASE_URL, String.raw`hunter|\[secret:`)).toEqual([])
})

const SAVE = `mutation ($id: ID!, $input: AgentVersionInput!) {
  createAgentVersion(agentId: $id, input: $input) { id number url body replacedSecrets } }`

test('a new value makes no version, and a mask keeps the value of the version that is edited', async () => {
  const [team, agent, other] = [await forge.tenant(), await mockAgent(), await mockAgent()]
  const body = (key) => `{"input":"{{input}}","auth":"Key ${key}","note":"Say [secret]."}`
  const job = await team.evaluate({ url: `${agent.url}?api_key=one`, agent: { body: body('{{secret:first}}') } })
  const save = (input) => team.run(SAVE, { id: job.agent.id, input })
  async function sentBy({ id }) {
    const ids = `agentVersionId: "${id}", datasetVersionId: "${job.datasetVersion.id}"`
    await team.ended((await team.run(`mutation { startEvaluation(input: { ${ids}, spanWaitMs: 0 }) { id } }`)).id)
    const { url, body: sent } = agent.requests.at(-1)
    return [url, sent.auth, sent.note]
  }
  const masked = { url: `${agent.url}?api_key=[secret]`, body: body('[secret]') }
  expect(await save(masked)).toMatchObject({ ...masked, number: 1, replacedSecrets: [] })
  expect(await save({ ...masked, url: `${agent.url}?api_key=two` })).toMatchObject({
    number: 1,
    replacedSecrets: ['the key at api_key in url'],
  })
  const staging = await save({ label: 'staging', url: `${agent.url}?api_key=three`, body: body('{{secret:second}}') })
  const edited = await save({ ...masked, url: `${agent.url}next?v=2&api_key=[secret]`, secretsFrom: staging.id })
  expect(await sentBy(edited)).toEqual(['/next?v=2&api_key=three', 'Key second', 'Say [secret].'])
  expect(await sentBy(await save({ ...masked, label: 'next' }))).toEqual([
    '/?api_key=two',
    'Key first',
    'Say [secret].',
  ])
  await expect(save({ url: `${other.url}?api_key=[secret]` })).rejects.toThrow(
    `The key at api_key in url needs a value: none is stored for ${new URL(other.url).origin}.`,
  )
  await expect(save({ ...masked, url: `${other.url}` })).rejects.toThrow(/^The key at auth in body needs a value/)
  const foreign = await team.evaluate({ url: agent.url, name: 'other' })
  await expect(save({ ...masked, secretsFrom: foreign.agentVersion.id })).rejects.toThrow(/of the same agent/)

  const input = {
    project: team.project,
    agentId: job.agent.id,
    input: 'hi',
    version: { ...masked, secretsFrom: staging.id },
  }
  const tried = await team.run('mutation ($input: TryAgentInput!) { tryAgent(input: $input) { url request } }', {
    input,
  })
  expect(agent.requests.at(-1)).toMatchObject({ url: '/?api_key=three', body: { auth: 'Key second' } })
  expect(tried).toEqual({ url: masked.url, request: masked.body.replace('{{input}}', 'hi') })
})

test("each scorer keeps its own key through an edit, and a provider keeps its URL's", async () => {
  const [team, agent, scorer] = [await forge.tenant(), await mockAgent(), await mockAgent(() => ({ score: 1 }))]
  const metricsWith = (a, b) => [
    { type: 'CUSTOM', label: 'tone', url: `${scorer.url}tone?sig=${a}` },
    { type: 'CUSTOM', label: 'facts', url: `${scorer.url}facts?sig=${b}` },
  ]
  await team.evaluate({ url: agent.url, metrics: metricsWith('one', 'two') })
  await team.evaluate({ url: agent.url, metrics: metricsWith('[secret]', '[secret]').reverse() })
  expect(new Set(scorer.requests.map(({ url }) => url))).toEqual(new Set(['/tone?sig=one', '/facts?sig=two']))

  const gateway = await mockAgent(() => ({ data: [{ id: 'm' }] }))
  const { id, url } = await team.run(
    `mutation ($input: ProviderInput!) { createProvider(project: "${team.project}", input: $input) { id url } }`,
    { input: { name: 'gateway', type: 'CUSTOM', url: `${gateway.url}{{secret:path-1}}/v1/models?api_key=three` } },
  )
  expect(url).toBe(`${gateway.url}[secret]/v1?api_key=[secret]`)
  await team.act('updateProvider', id, `input: { revision: 1, url: "${url}&v=2" }`)
  const probe = await team.run(`mutation { testProvider(id: "${id}") { ok probed } }`)
  expect(probe).toEqual({ ok: true, probed: `GET ${gateway.url}[secret]/v1/models` })
  expect(gateway.requests.slice(-2).map(({ url }) => url)).toEqual([
    '/path-1/v1/models?api_key=three&v=2',
    '/[secret]/v1/models?v=2',
  ])
  await expect(
    team.act('updateProvider', id, `input: { revision: 2, url: "${agent.url}?api_key=[secret]" }`),
  ).rejects.toThrow(/needs a value/)
})

test("a word in a scorer's URL is a setting, which a baseline file from 0.4.0 has masked", async () => {
  const [team, agent, scorer] = [await forge.tenant(), await mockAgent(), await mockAgent(() => ({ score: 1 }))]
  const run = (key, gate?) =>
    team.evaluate({ url: agent.url, metrics: [{ type: 'CUSTOM', url: `${scorer.url}?key=${key}` }], gate })
  async function verdictOf(key, text) {
    const job = await run(key, { baseline: (await team.upload('main.json', text)).id })
    return (await team.node(job.id, '... on EvaluationJob { comparison { verdict } }')).comparison.verdict
  }
  const plain = await exportOf(team, await run('tone'))
  const masked = plain.replace('key=tone', `key=[secret:${sha256('tone').slice(0, 4)}]`)
  expect(plain).not.toBe(masked)
  for (const text of [masked, plain])
    expect([await verdictOf('tone', text), await verdictOf('facts', text)]).toEqual([
      'NO_CHANGE_DETECTED',
      'NOT_COMPARABLE',
    ])
})
