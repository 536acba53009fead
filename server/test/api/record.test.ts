import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { barrier } from '../support/mock-agent.ts'
import { ALL, idsOf, read, uuidIn, workshop } from '../support/workshop.ts'

const forge = useForge()

const MOST = ALL.slice(2)

const stateOf = async (api, { id }) => (await api.node(id, '... on Artifact { state } ... on Version { state }')).state

test("a job's state, observation and evidence", async () => {
  const shop = await workshop(forge)
  const cases = [
    [{}, 'HEALTHY', 'SUPPORTS', false],
    [{ wrong: [0] }, 'ATTENTION', 'INCONCLUSIVE', false],
    [{ wrong: MOST }, 'FAILED', 'CONTRADICTS', true],
    [{ down: [0], gate: { minPassRate: 0.5 } }, 'ATTENTION', 'SUPPORTS', true],
    [{ down: [0, 1], gate: { minPassRate: 0.5 } }, 'FAILED', 'CONTRADICTS', true],
    [{ down: ALL }, 'FAILED', 'CONTRADICTS', true],
  ]
  const jobs = []
  for (const [settings, state, stance, isTroubled] of cases) {
    jobs.push(await shop.job(settings))
    const { id } = jobs.at(-1)
    expect(
      await shop.read(id, 'EvaluationJob', 'state isTroubled evidence { id stance } observation { id state }'),
    ).toEqual({
      state,
      isTroubled,
      evidence: { id: `evidence:${id}`, stance },
      observation: { id: `observation:${id}`, state },
    })
  }
  const { id, agentVersion, datasetVersion } = jobs[1]
  expect(await shop.read(`observation:${id}`, 'Observation', 'statement basis confidence summary { passed }')).toEqual({
    statement: 'bot v2 on cases v1 passed 90% (9 of 10; 95% interval 59.6% to 98.2%).',
    basis: 'DERIVED',
    confidence: 'LOW',
    summary: { passed: 9 },
  })
  expect(await shop.read(`evidence:${id}`, 'Evidence', 'versions { id } version { id } timing')).toEqual({
    versions: [{ id: agentVersion.id }, { id: datasetVersion.id }],
    version: null,
    timing: null,
  })
})

test('a cancelled job decides nothing, and its ids keep opening while it is resumed', async () => {
  const shop = await workshop(forge)
  const { agent, agentVersion } = await shop.job()
  const hold = barrier()
  shop.weather.held = hold.opened
  const { id } = await shop.start()
  const fields = 'state evidence { stance }'
  expect(await shop.read(id, 'EvaluationJob', fields)).toEqual({ state: 'UNKNOWN', evidence: null })
  expect(await shop.node(`evidence:${id}`)).toBeNull()

  for (const action of ['cancelEvaluation', 'resumeEvaluation']) {
    await shop.act(action, id)
    expect(await shop.read(`evidence:${id}`, 'Evidence', 'stance observation { statement basis }')).toEqual({
      stance: 'INCONCLUSIVE',
      observation: { statement: 'bot v1 on cases v1 measured nothing.', basis: 'UNKNOWN' },
    })
    expect(idsOf((await shop.read(agentVersion.id, 'Version', 'evidence { nodes { id } }')).evidence)).toContain(
      `evidence:${id}`,
    )
    expect(await stateOf(shop, agent)).toBe('HEALTHY')
  }
  await shop.act('cancelEvaluation', id)
  hold.open()
})

test("a version's state is that of its newest job on each dataset in use", async () => {
  const shop = await workshop(forge)
  const idle = await shop.createAgent('idle')
  expect(await stateOf(shop, idle)).toBe('RISK')
  await shop.archive(idle)
  expect(await stateOf(shop, idle)).toBe('UNKNOWN')

  shop.weather.wrong = ALL
  const [first, hard] = [await shop.job(), await shop.job({ on: 'hard' })]
  expect(await shop.read(hard.datasetVersion.id, 'Version', 'state standing')).toEqual({
    state: 'HEALTHY',
    standing: 'SUPPORTED',
  })
  shop.weather.wrong = []
  await shop.job()
  expect(await shop.read(first.agent.id, 'Agent', 'state stateReason')).toEqual({
    state: 'FAILED',
    stateReason: expect.stringMatching(/^On hard: /),
  })
  await shop.archive(hard.dataset)
  expect(await stateOf(shop, first.agent)).toBe('HEALTHY')
  await shop.act('deleteArtifact', first.dataset.id)
  expect(await stateOf(shop, first.agent)).toBe('FAILED')
})

test('a candidate agent does not count against its prompt, nor a candidate prompt against its agent', async () => {
  const shop = await workshop(forge)
  const template = 'Say {{input}}'
  const { agent, prompt } = await shop.job({ template })
  const badAgent = await shop.job({ template, wrong: ALL })
  const badPrompt = await shop.job({ template: 'Badly say {{input}}' })
  const states = () =>
    Promise.all([agent, prompt, badAgent.agentVersion, badPrompt.promptVersion].map((one) => stateOf(shop, one)))
  expect(await states()).toEqual(['HEALTHY', 'HEALTHY', 'FAILED', 'FAILED'])
  await shop.promote(badAgent.agentVersion)
  expect(await states()).toEqual(['FAILED', 'FAILED', 'FAILED', 'FAILED'])
})

test('decisions, their evidence, memory and the timeline', async () => {
  const shop = await workshop(forge)
  const good = await shop.job({ notes: 'First try' })
  const bad = await shop.job({ label: '2', notes: 'Smaller model', wrong: MOST })
  await shop.promote(bad.agentVersion, 'Café is 50% cheaper')
  const since = await shop.job({ label: '2', wrong: MOST })
  await shop.promote(good.agentVersion)
  await shop.archive(good.agent, 'Season is over')
  await shop.restore(good.agent)
  await shop.act('promoteEvaluation', good.id, 'reason: "Still cheaper than outages"')

  const [v1, v2, agent] = [good.agentVersion.id, bad.agentVersion.id, good.agent.id]
  const fields = 'id kind rationale rationaleSource replaced { id } replacedBy { id } baseline { id } actor { id } at'
  const { nodes } = (await shop.read(agent, 'Agent', `decisions { nodes { ${fields} } }`)).decisions
  expect(nodes.map((d) => [d.id, d.kind, d.rationale, d.rationaleSource, d.replaced?.id, d.replacedBy?.id])).toEqual([
    [`decision:${v1}:3`, 'PROMOTION', 'Still cheaper than outages', 'REASON', undefined, undefined],
    [`decision:restore:${agent}`, 'RESTORATION', null, null, undefined, undefined],
    [`decision:archive:${agent}`, 'DEPRECATION', 'Season is over', 'REASON', undefined, `decision:restore:${agent}`],
    [`decision:${v1}:2`, 'ROLLBACK', null, null, v2, undefined],
    [`decision:${v2}`, 'PROMOTION', 'Café is 50% cheaper', 'REASON', v1, `decision:${v1}:2`],
    [`decision:${v1}`, 'PROMOTION', 'First try', 'NOTES', undefined, `decision:${v2}`],
  ])
  expect(nodes[0].baseline).toEqual({ id: good.id })
  for (const decision of nodes) expect(await shop.read(decision.id, 'Decision', fields)).toEqual(decision)

  const evidence = async (args) => {
    const asked = `evidence(${args}) { totalCount pageInfo { endCursor } nodes { job { id } timing } }`
    const page = (await shop.read(`decision:${v2}`, 'Decision', asked)).evidence
    return { ...page, nodes: page.nodes.map(({ job, timing }) => [job.id, timing]) }
  }
  const newest = await evidence('first: 1')
  expect(newest).toMatchObject({ totalCount: 2, nodes: [[since.id, 'SINCE']] })
  expect((await evidence(`after: "${newest.pageInfo.endCursor}"`)).nodes).toEqual([[bad.id, 'AT_THE_TIME']])
  expect(await evidence('timing: AT_THE_TIME')).toMatchObject({ totalCount: 1, nodes: [[bad.id, 'AT_THE_TIME']] })
  expect(await evidence('timing: SINCE')).toMatchObject({ totalCount: 1, nodes: [[since.id, 'SINCE']] })

  const memory = async (search) =>
    (await shop.read(agent, 'Agent', `memory(search: "${search}") { nodes { text } }`)).memory.nodes.map(
      ({ text }) => text,
    )
  expect(await memory('')).toEqual(['First try', 'Café is 50% cheaper', 'Season is over', 'Still cheaper than outages'])
  expect(await memory(' CHEAPER cafe\u0301')).toEqual(['Café is 50% cheaper'])

  const entry = 'decision { headline } rationale diff { from { number } to { number } } evidence { totalCount }'
  const { isBehind, timeline } = await shop.read(agent, 'Agent', `isBehind timeline { nodes { ${entry} } }`)
  expect(isBehind).toBe(true)
  expect(
    timeline.nodes
      .slice(3)
      .map((e) => [
        e.decision?.headline,
        e.rationale,
        e.diff && [e.diff.from.number, e.diff.to.number],
        e.evidence.totalCount,
      ]),
  ).toEqual([
    ['Rolled back to v1', null, [2, 1], 1],
    ['Promoted v2', 'Café is 50% cheaper', [1, 2], 2],
    [undefined, 'Smaller model', [1, 2], 2],
    ['Created v1', 'First try', null, 1],
    [undefined, 'First try', null, 1],
  ])
})

test('a claim follows the active version, and knowledge the newest decision that has evidence', async () => {
  const shop = await workshop(forge)
  const { id } = await shop.createAgent('bot')
  const known = () =>
    shop.read(
      id,
      'Agent',
      `claim { standing basis confidence replaced { number } comparison { verdict } evidence { nodes { job { id } } } }
      knowledge { chosen rationale outcome state }`,
    )
  expect(await known()).toMatchObject({
    claim: { standing: 'UNMEASURED', basis: 'UNKNOWN', confidence: null },
    knowledge: null,
  })
  expect(await shop.node(`knowledge:${id}`)).toBeNull()

  const [good, bad] = [await shop.job(), await shop.job({ wrong: MOST })]
  await shop.promote(good.agentVersion, 'It works')
  expect((await known()).claim).toMatchObject({ standing: 'SUPPORTED', replaced: { number: 1 }, comparison: null })
  expect(await shop.read(bad.agentVersion.id, 'Version', 'againstActive { verdict }')).toEqual({
    againstActive: { verdict: 'REGRESSED' },
  })

  await shop.promote(bad.agentVersion, 'A hunch')
  expect((await known()).claim).toMatchObject({
    standing: 'CONTRADICTED',
    comparison: { verdict: 'REGRESSED' },
    evidence: { nodes: [{ job: { id: bad.id } }] },
  })

  const { versions } = await shop.read(id, 'Agent', 'versions { nodes { id } }')
  await shop.promote(versions.nodes.at(-1))
  expect(await known()).toMatchObject({
    claim: { standing: 'UNMEASURED' },
    knowledge: {
      chosen: 'Promoted v3 of bot.',
      rationale: 'A hunch',
      outcome: expect.stringMatching(/^v3 passes 20% .* on cases\. It was replaced by v1, in a rollback\.$/),
      state: 'FAILED',
    },
  })
  expect(await shop.read(`knowledge:${good.dataset.id}`, 'Knowledge', 'state evidence { totalCount }')).toEqual({
    state: 'HEALTHY',
    evidence: { totalCount: 2 },
  })
  expect(await shop.node(`claim:${good.dataset.id}`)).toBeNull()
})

test('a read after a mutation in the same request is fresh', async () => {
  const shop = await workshop(forge)
  const [good, bad] = [await shop.job(), await shop.job({ wrong: ALL })]
  const promote = ({ agentVersion }) =>
    `promoteVersion(id: "${agentVersion.id}") { artifact { state isBehind decisions { totalCount } knowledge { state } } }`
  const { data } = await shop.raw(`mutation { a: ${promote(bad)} b: ${promote(good)} }`)
  expect([data.a.artifact, data.b.artifact]).toEqual([
    { state: 'FAILED', isBehind: false, decisions: { totalCount: 2 }, knowledge: { state: 'FAILED' } },
    { state: 'HEALTHY', isBehind: true, decisions: { totalCount: 3 }, knowledge: { state: 'HEALTHY' } },
  ])
})

test("a private agent's jobs are in nobody else's record, and another tenant opens nothing", async () => {
  const shop = await workshop(forge)
  const secret = await shop.job({ name: 'secret', template: 'Say {{input}}' })
  await shop.act('promoteEvaluation', secret.id)
  await shop.hide(secret.agent)
  const [member, stranger] = [await shop.key('MEMBER'), await (await forge.tenant()).key('ADMIN')]

  const fields = `state knowledge { id } decisions { nodes { baseline { id } evidence { totalCount nodes { id } } } }
    timeline { nodes { evidence { nodes { id } } } }`
  for (const { id } of [secret.dataset, secret.prompt]) {
    expect(await shop.read(id, 'Artifact', fields)).toMatchObject({
      state: 'HEALTHY',
      knowledge: { id: `knowledge:${id}` },
    })
    const seen = await read(member, id, 'Artifact', fields)
    expect(seen).toMatchObject({ state: 'RISK', knowledge: null })
    expect(JSON.stringify(seen)).not.toMatch(/evaluation:|"totalCount":[^0]/)
  }

  const own = [`observation:${secret.id}`, `evidence:${secret.id}`, `decision:${secret.agentVersion.id}`]
  for (const id of [
    ...own,
    `claim:${secret.agent.id}`,
    `knowledge:${secret.agent.id}`,
    `knowledge:${secret.prompt.id}`,
  ])
    expect(await Promise.all([shop, member, stranger].map((api) => api.node(id)))).toEqual([{ id }, null, null])
  for (const id of [`claim:${secret.prompt.id}`, `decision:${secret.datasetVersion.id}`])
    expect([await member.node(id), await stranger.node(id)]).toEqual([{ id }, null])
})

test('malformed and missing ids open nothing', async () => {
  const shop = await workshop(forge)
  const { id: job, agent, agentVersion } = await shop.job({ wrong: ALL })
  const tails = [
    '',
    ':',
    'x',
    'evaluation:',
    '\0',
    `${job}:2`,
    `${agent.id}:`,
    uuidIn(job),
    `evaluation:${randomUUID()}`,
  ]
  const ids = [
    ...['observation', 'evidence', 'decision', 'claim', 'knowledge', 'precedent', 'model'].flatMap((kind) =>
      tails.map((tail) => `${kind}:${tail}`),
    ),
    ...[':0', ':1', ':2', ':'].map((nth) => `decision:${agentVersion.id}${nth}`),
    `decision:${agent.id}`,
    `decision:archive:${agent.id}`,
    `decision:prompt-version:${uuidIn(agentVersion.id)}`,
    `claim:prompt:${uuidIn(agent.id)}`,
    `precedent:${uuidIn(job)}:${uuidIn(job)}`,
  ]
  expect((await Promise.all(ids.map((id) => shop.node(id)))).filter(Boolean)).toEqual([])
})
