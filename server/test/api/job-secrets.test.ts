// Which value of a secret a job sends, and when it may send none.
import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { barrier, echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const forge = useForge()

const tenant = (value) => [{ name: 'X-Tenant', value }]

/** What the job's calls have carried, in a header or in the URL. */
function sentBy({ id }, ...servers) {
  const calls = servers.flatMap(({ requests }) => requests).filter(({ headers }) => headers['x-forge-job-id'] === id)
  return [
    ...new Set(calls.flatMap(({ headers, url }) => [headers['x-tenant'] ?? [], url.split('token=')[1] ?? []].flat())),
  ]
}

function startVersion(team, job, { id }) {
  const ids = `agentVersionId: "${id}", datasetVersionId: "${job.datasetVersion.id}"`
  return team.run(`mutation { startEvaluation(input: { ${ids} }) { id } }`)
}

const replace = (team, id, url, value) =>
  team.act('replaceSecretHeaders', id, `url: "${url}", headers: [{ name: "X-Tenant", value: "${value}" }]`)

test('requests that race each start a job with their own values, for the agent, a scorer and a provider', async () => {
  const [team, agent, scorer] = [await forge.tenant(), await mockAgent(), await mockAgent(() => ({ score: 1 }))]
  const judge = await mockProvider({ chat: () => '{"score":1,"reason":"ok"}' })
  const start = (value) =>
    team.start({
      url: `${agent.url}?token=${value}`,
      agent: { headers: tenant(value) },
      providers: [
        { name: 'judge', type: 'CUSTOM', url: `${judge.url}?token=${value}`, model: 'm', headers: tenant(value) },
      ],
      metrics: [
        { type: 'CUSTOM', url: `${scorer.url}?token=${value}`, headers: tenant(value) },
        { type: 'LLM_JUDGE', provider: 'judge', rubric: 'Right' },
      ],
    })
  await start('blue')
  const values = ['green', 'blue', 'red', 'blue']
  const jobs = await Promise.all(values.map(async (value) => team.ended((await start(value)).id)))
  expect(jobs.map(({ summary, agentVersion }) => [summary.passed, agentVersion.number])).toEqual(Array(4).fill([5, 1]))
  expect(jobs.map((job) => sentBy(job, agent, scorer, judge))).toEqual(values.map((value) => [value]))
})

test('a running job keeps its value when another request brings a new one, and takes an explicit replacement', async () => {
  const team = await forge.tenant()
  const slowly = async (answer) => new Promise((resolve) => setTimeout(resolve, 30, answer))
  const [agent, model] = [
    await mockAgent((body) => slowly(echo(body))),
    await mockProvider({ chat: () => slowly('hi') }),
  ]
  const start = (value, count) =>
    Promise.all([
      team.start({ url: agent.url, agent: { headers: tenant(value) }, items: echoItems(count), concurrency: 1 }),
      team.start({
        name: 'model',
        agent: { provider: 'models' },
        providers: [{ name: 'models', type: 'CUSTOM', url: model.url, model: 'm', headers: tenant(value) }],
        items: echoItems(count),
        concurrency: 1,
      }),
    ])
  const blue = await start('blue', 2000)
  const sent = () => blue.map((job) => sentBy(job, agent, model))
  await expect.poll(sent).toEqual([['blue'], ['blue']])
  for (const { id } of await start('green', 1)) await team.ended(id)
  // A job reads its secrets every three seconds.
  const calls = agent.requests.length
  await expect.poll(() => agent.requests.length, { timeout: 30_000 }).toBeGreaterThan(calls + 110)
  expect(sent()).toEqual([['blue'], ['blue']])

  await replace(team, blue[0].agent.id, agent.url, 'red')
  const [{ id, revision }] = (await team.node(team.project, '... on Project { providers { nodes { id revision } } }'))
    .providers.nodes
  await team.act(
    'updateProvider',
    id,
    `input: { revision: ${revision}, headers: [{ name: "X-Tenant", value: "red" }] }`,
  )
  await expect.poll(sent, { timeout: 30_000 }).toEqual(Array(2).fill(['blue', 'red']))
  for (const job of blue) await team.act('cancelEvaluation', job.id)
})

test('a value belongs to its version, and replaceSecretHeaders gives one to all', async () => {
  const [team, agent] = [await forge.tenant(), await mockAgent((body) => echo(body ?? {}))]
  const job = await team.evaluate({ url: agent.url, agent: { headers: tenant('live') }, model: 'tried' })
  const save = (label, value) =>
    team.run(
      `mutation ($input: AgentVersionInput!) {
        createAgentVersion(agentId: "${job.agent.id}", input: $input) { id number replacedSecrets } }`,
      { input: { url: agent.url, label, headers: tenant(value) } },
    )
  const valuesOf = (...versions) =>
    Promise.all(
      versions.map(async (version) => sentBy(await team.ended((await startVersion(team, job, version)).id), agent)),
    )

  const staging = await save('staging', 'first')
  expect(staging).toMatchObject({ number: 2, replacedSecrets: [] })
  expect(await save('staging', 'second')).toEqual({ ...staging, replacedSecrets: ['the header x-tenant'] })
  expect(await save('staging', 'second')).toEqual(staging)
  await team.run(`mutation { checkAgentHealth(id: "${job.agent.id}") { state } }`)
  expect(agent.requests.at(-1).headers['x-tenant']).toBe('live')
  await team.act('promoteVersion', staging.id)
  await team.act('promoteEvaluation', job.id)
  const { activeVersion: withModel } = await team.node(job.agent.id, '... on Agent { activeVersion { id number } }')
  expect(withModel.number).toBe(3)
  expect(await valuesOf(job.agentVersion, staging, withModel)).toEqual([['live'], ['second'], ['live']])

  await replace(team, job.agent.id, agent.url, 'rotated')
  expect(await valuesOf(job.agentVersion, staging)).toEqual([['rotated'], ['rotated']])
})

test("a resume takes the version's value, and a retry that of its source unless the agent refused it", async () => {
  const [team, agent] = [await forge.tenant(), await mockAgent()]
  const failing =
    (status) =>
    (body, { response }) =>
      body.input === 'item-1' ? response.writeHead(status).end() : echo(body)
  function start(value, answer) {
    agent.answer = answer
    return team.start({ url: agent.url, agent: { headers: tenant(value) }, retries: 0 })
  }
  const broken = await team.ended((await start('blue', failing(500))).id)
  const refused = await team.ended((await start('expired', failing(401))).id)
  const cancelled = await team.act('cancelEvaluation', (await start('cancelled', never)).id)
  await team.ended((await start('green', echo)).id)

  const later = [
    await team.act('retryErrors', broken.id),
    await team.act('retryErrors', refused.id),
    await team.act('resumeEvaluation', cancelled.id),
  ]
  for (const { id } of later) expect((await team.ended(id)).summary.passed).toBe(5)
  expect(later.map((job) => sentBy(job, agent).at(-1))).toEqual(['blue', 'green', 'green'])
})

test('deleting an agent, or a profile that calls out, stops its jobs, and what is retired resumes none', async () => {
  const [team, held, scorer] = [await forge.tenant(), barrier(), await mockAgent(() => ({ score: 1 }))]
  const agent = await mockAgent((body) => held.opened.then(() => echo(body)))
  const start = (name, metrics) =>
    team.start({ url: agent.url, name, profile: { name, version: { metrics } }, items: echoItems(20), concurrency: 1 })
  const ofAgent = await start('agent', [{ type: 'NON_EMPTY' }])
  const ofScorer = await start('scorer', [{ type: 'CUSTOM', url: scorer.url }])
  const ofLocal = await start('local', [{ type: 'NON_EMPTY' }])
  await expect.poll(() => agent.inFlight).toBe(3)
  const resume = ({ id }) => team.act('resumeEvaluation', id)

  await team.act('deleteArtifact', ofAgent.agent.id)
  for (const job of [ofScorer, ofLocal]) await team.act('deleteArtifact', job.profileVersion.profile.id)
  for (const [job, statusReason] of [
    [ofAgent, 'The agent "agent" was deleted.'],
    [ofScorer, 'The profile "scorer" was deleted.'],
  ]) {
    expect(await team.job(job.id)).toMatchObject({ status: 'FAILED', stopCause: 'CANNOT_RUN', statusReason })
    await expect(resume(job)).rejects.toThrow(statusReason)
  }
  await expect.poll(() => agent.inFlight).toBe(1)

  await team.act('cancelEvaluation', ofLocal.id)
  await team.act('archiveArtifact', ofLocal.agent.id)
  await expect(resume(ofLocal)).rejects.toThrow('The agent "local" is archived. Restore it first.')
  await team.act('restoreArtifact', ofLocal.agent.id)
  await resume(ofLocal)
  held.open()
  expect((await team.ended(ofLocal.id)).summary.passed).toBe(20)
  const callsOf = ({ id }) => agent.requests.filter(({ headers }) => headers['x-forge-job-id'] === id).length
  expect([callsOf(ofAgent), callsOf(ofScorer), scorer.requests.length]).toEqual([1, 1, 0])
})
