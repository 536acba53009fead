import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems } from '../support/mock-agent.ts'
import { ALL, uuidIn, workshop } from '../support/workshop.ts'

const forge = useForge()

const gate = { minPassRate: 0.5 }

const summarize = (api, { id }, fields) => api.run(`{ artifactSummary(id: "${id}") { ${fields} } }`)

async function nextStep(api, artifact) {
  const { nextStep: step } = await summarize(api, artifact, 'nextStep { kind versions { id } job { id } }')
  return step && [step.kind, ...step.versions.map(({ id }) => id), ...(step.job ? [step.job.id] : [])]
}

test("the next step follows an agent's life", async () => {
  const shop = await workshop(forge)
  const idle = await shop.createAgent('idle')
  expect(await nextStep(shop, idle)).toEqual(['RUN', idle.activeVersion.id])
  await shop.archive(idle)
  expect(await nextStep(shop, idle)).toBeNull()

  const items = echoItems(40)
  let release
  shop.weather.held = new Promise((resolve) => (release = resolve))
  const { id } = await shop.start({ items, wrong: ALL, gate })
  const { agent } = await shop.read(id, 'EvaluationJob', 'agent { id }')
  expect(await nextStep(shop, agent)).toEqual(['WAIT', id])
  release()
  const first = await shop.ended(id)
  expect(await nextStep(shop, agent)).toEqual(['NONE'])
  expect(await nextStep(shop, first.datasetVersion.dataset)).toEqual(['NONE'])

  const better = await shop.job({ items, label: '2' })
  expect(await nextStep(shop, agent)).toEqual(['PROMOTE', better.agentVersion.id])
  await shop.act('promoteEvaluation', better.id)
  expect(await nextStep(shop, agent)).toEqual(['TOP_UP', better.id])

  const worse = await shop.job({ items, label: '3', wrong: items.map((_, n) => n) })
  expect(await nextStep(shop, agent)).toEqual(['INVESTIGATE', worse.id])
  await shop.promote(worse.agentVersion)
  expect(await nextStep(shop, agent)).toEqual(['ROLL_BACK', better.agentVersion.id, worse.id])
  expect(await summarize(shop, agent, 'decidingJobs { id }')).toEqual({ decidingJobs: [{ id: worse.id }] })

  await shop.promote(better.agentVersion)
  const untried = await shop.run(
    `mutation { createAgentVersion(agentId: "${agent.id}", input: { url: "${shop.url}", label: "4" }) { id } }`,
  )
  expect(await nextStep(shop, agent)).toEqual(['RUN', untried.id])
})

test('a version that was rolled back is not offered again, and a failing first version is investigated', async () => {
  const shop = await workshop(forge)
  const first = await shop.job({ items: echoItems(40), wrong: ALL, gate })
  const second = await shop.job({ items: echoItems(40), label: '2' })
  await shop.promote(second.agentVersion)
  await shop.promote(first.agentVersion, 'It leaks memory')
  expect(await nextStep(shop, first.agent)).toEqual(['NONE'])
  const broken = await shop.job({ name: 'broken', wrong: ALL })
  expect(await nextStep(shop, broken.agent)).toEqual(['INVESTIGATE', broken.id])
})

const reasonOf = async (api, artifact) => (await summarize(api, artifact, 'nextStep { reason }')).nextStep.reason

test('a missing floor is the last thing to see to, and is told from a failure', async () => {
  const shop = await workshop(forge)
  const items = echoItems(20)
  const first = await shop.job({ items, wrong: [0] })
  const { agent } = first
  const needsFloor = async ({ id }) => (await shop.read(id, 'EvaluationJob', 'needsFloor')).needsFloor
  expect(await needsFloor(first)).toBe(true)
  expect(await nextStep(shop, agent)).toEqual(['SET_FLOOR', first.id])

  await shop.run(
    `mutation { createAgentVersion(agentId: "${agent.id}", input: { url: "${shop.url}", label: "2" }) { id } }`,
  )
  expect(await reasonOf(shop, agent)).toBe('Run bot v2. It has not been compared with v1, which is live.')
  const lower = await shop.job({ items, label: '3', wrong: [0, 1, 2, 3, 4] })
  expect(await nextStep(shop, agent)).toEqual(['INVESTIGATE', lower.id])
  expect(await reasonOf(shop, agent)).toBe('bot v3 did worse than v1, though that could be noise. See why.')
  await shop.promote(lower.agentVersion)
  await shop.promote(first.agentVersion)
  expect(await nextStep(shop, agent)).toEqual(['SET_FLOOR', first.id])
  await shop.job({ items, wrong: [0], gate })
  expect(await nextStep(shop, agent)).toEqual(['NONE'])

  expect(await needsFloor(await shop.job({ name: 'poor', wrong: ALL }))).toBe(false)
  expect(await needsFloor(await shop.job({ name: 'wordy', wrong: [0], gate: { maxP95LatencyMs: 0.001 } }))).toBe(false)
  const down = await shop.job({ name: 'down', down: ALL })
  expect(await reasonOf(shop, down.agent)).toMatch(/^The agent did not answer (\d+) of \1 calls on cases\./)
})

test('a trial of a prompt is not live until its job is promoted', async () => {
  const shop = await workshop(forge)
  const items = echoItems(20)
  const plain = await shop.job({ items, gate })
  await shop.job({ items, gate, template: 'Badly: {{input}}' })
  const live = () => shop.read(plain.agent.id, 'Agent', 'state release { promptVersion { id } }')
  const lines = async () =>
    (await summarize(shop, plain.agent, 'history { events { line } }')).history.events.map(({ line }) => line)
  expect(await live()).toEqual({ state: 'HEALTHY', release: { promptVersion: null } })
  expect(await lines()).toEqual([1, null])
  const { regressions } = await shop.read(
    shop.project,
    'Project',
    'regressions { nodes { drop { delta regressed from { id } } } }',
  )
  expect(regressions.nodes).toEqual([{ drop: { delta: -1, regressed: 20, from: { id: plain.id } } }])

  const elsewhere = await shop.job({ name: 'other', items, template: 'Kindly: {{input}}' })
  await shop.promote(elsewhere.promptVersion)
  const kind = await shop.job({ items, gate, template: 'Kindly: {{input}}' })
  expect((await live()).release.promptVersion).toBeNull()
  const { promotionMoves } = await shop.read(kind.id, 'EvaluationJob', 'promotionMoves { subject }')
  expect(promotionMoves).toEqual([{ subject: 'wording v2' }])
  await shop.act('promoteEvaluation', kind.id)
  expect((await live()).release.promptVersion).toEqual({ id: kind.promptVersion.id })
  const { releases } = await shop.read(plain.agent.id, 'Agent', 'releases { nodes { promptVersion { id } } }')
  expect(releases.nodes).toEqual([{ promptVersion: { id: kind.promptVersion.id } }, { promptVersion: null }])
  const back = await shop.read(plain.id, 'EvaluationJob', 'promotionMoves { subject }')
  expect(back.promotionMoves).toEqual([{ subject: 'bot v1 with no prompt' }])
})

test('only a version that was active is rolled back to, and a first one was not promoted', async () => {
  const shop = await workshop(forge)
  const [first, second, third] = [await shop.job(), await shop.job({ label: '2' }), await shop.job({ label: '3' })]
  const advice = async () =>
    (
      await shop.run(
        `{ ask(project: "${shop.project}", question: "Should we roll back bot?") { verdict { headline } } }`,
      )
    ).verdict.headline
  await shop.promote(third.agentVersion)
  const moves = async ({ id }) => (await shop.read(id, 'EvaluationJob', 'promotionMoves { isRollback }')).promotionMoves
  expect([await moves(first), await moves(second)]).toEqual([[{ isRollback: true }], [{ isRollback: false }]])
  await shop.promote(first.agentVersion)
  expect(await advice()).toContain('the only other version of bot that was live, v3, was rolled back.')
  await shop.promote(third.agentVersion)
  await shop.promote(second.agentVersion)
  const { decisions } = await shop.read(first.agent.id, 'Agent', 'decisions { nodes { kind headline } }')
  expect(decisions.nodes.map(({ kind, headline }) => `${kind} ${headline}`).reverse()).toEqual([
    'PROMOTION Created v1',
    'PROMOTION Promoted v3',
    'ROLLBACK Rolled back to v1',
    'PROMOTION Promoted v3',
    'ROLLBACK Promoted v2',
  ])
  const { timeline } = await shop.run(
    `{ investigation(job: "${first.id}") { timeline { nodes { statement { text } } } } }`,
  )
  expect(timeline.nodes[0].statement.text).toMatch(/^bot: created v1 on .*, active as the first version\.$/)
})

test('a line joins only released builds with the same items and grading, and parts are left out', async () => {
  const shop = await workshop(forge)
  const first = await shop.job({ wrong: [1] })
  const dropped = await shop.job({ label: '2', wrong: [1, 2] })
  const shipped = await shop.job({ label: '3' })
  await shop.promote(shipped.agentVersion)
  await shop.job({ label: '3', part: { limit: 3 } })
  const otherProfile = await shop.job({ label: '3', metrics: [{ type: 'NON_EMPTY' }] })
  const otherDataset = await shop.job({ label: '3', on: 'more', items: echoItems(4) })
  const moreItems = await shop.job({ label: '3', items: echoItems(12) })
  await shop.promote(first.agentVersion)

  const fields = 'series { key dataset { name } profile { name } } events { line job { id } decision { headline } }'
  const read = async (key) => (await summarize(shop, first.agent, `history(series: "${key}") { ${fields} }`)).history
  const listEvents = ({ events }) => events.map(({ job, line, decision }) => decision?.headline ?? [job.id, line])
  const history = await read('')
  expect(listEvents(history)).toEqual([
    [first.id, 1],
    [dropped.id, null],
    [shipped.id, 1],
    'Promoted v3',
    [moreItems.id, 2],
    'Rolled back to v1',
  ])
  const others = await Promise.all(history.series.slice(1).map(({ key }) => read(key)))
  expect(others.map(listEvents)).toEqual(
    [otherDataset, otherProfile].map(({ id }) => ['Promoted v3', [id, 1], 'Rolled back to v1']),
  )
})

test("a prompt's summary holds nothing of a private agent", async () => {
  const shop = await workshop(forge)
  const { agent, prompt } = await shop.job({ template: '{{input}}', wrong: ALL })
  await shop.hide(agent)
  const member = await shop.key('MEMBER')
  expect(await summarize(member, prompt, 'decidingJobs { id } history { chosen { key } } nextStep { kind }')).toEqual({
    decidingJobs: [],
    history: null,
    nextStep: { kind: 'RUN' },
  })
  expect(await summarize(member, agent, '__typename')).toBeNull()
})

test('a version names who promoted it, and spaces are no reason', async () => {
  const shop = await workshop(forge)
  const { agent } = await shop.job()
  const { agentVersion } = await shop.job({ label: '2' })
  const refusal = { code: 'BAD_INPUT', message: 'reason must hold more than spaces.' }
  await expect(shop.promote(agentVersion, ' \n ')).rejects.toMatchObject(refusal)
  await expect(shop.archive(agent, '  ')).rejects.toMatchObject(refusal)
  const read = () => shop.read(agentVersion.id, 'Version', 'createdBy { name } activation { actor { name } }')
  expect((await read()).activation).toBeNull()
  await (await shop.key('MEMBER')).act('promoteVersion', agentVersion.id)
  const { createdBy, activation } = await read()
  expect(activation.actor.name).not.toBe(createdBy.name)
})

const createDataset = (api, name, text = 'input\nhello') =>
  api.run('mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { id activeVersion { id } } }', {
    input: { project: api.project, name, version: { format: 'CSV', text } },
  })

test("an edit may not make a message of only spaces, and leaves a file's as it is", async () => {
  const team = await forge.tenant()
  const { activeVersion } = await createDataset(team, 'cases', 'input,expected\n"  ",Say something')
  const edit = (input) =>
    team.run(
      `mutation { editDatasetItems(versionId: "${activeVersion.id}", input: ${input}) { items { nodes { input } } } }`,
    )
  for (const item of ['input: " "', 'goal: " "', 'turns: [{ user: "a" }, { user: " " }]'])
    await expect(edit(`{ add: [{ ${item} }] }`)).rejects.toThrow('must hold more than spaces')
  await expect(edit('{ change: [{ sequence: 1, input: " " }] }')).rejects.toThrow('must hold more than spaces')
  expect((await edit('{ add: [{ input: " a " }] }')).items.nodes).toEqual([{ input: '  ' }, { input: ' a ' }])
})

test('no name is given twice, and stored twins are told apart', async () => {
  const team = await forge.tenant()
  const [a, b] = [await createDataset(team, 'a'), await createDataset(team, 'b')]
  const update = ({ id }, fields) => team.act('updateArtifact', id, `input: { ${fields} }`)
  await expect(update(b, 'revision: 1, name: "A"')).rejects.toThrow('Another dataset is named "A".')
  const raced = await Promise.allSettled([a, b].map((dataset) => update(dataset, 'revision: 1, name: "Cases"')))
  expect(raced.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected'])
  await expect(createDataset(team, 'cases')).rejects.toMatchObject({ code: 'CONFLICT' })

  const where = { id: { in: [a, b].map(({ id }) => uuidIn(id)) } }
  await forge.server.services.prisma.artifact.updateMany({ where, data: { name: 'Cases', revision: 5 } })
  const names = () => Promise.all([a, b].map(({ id }) => team.node(id, '... on Dataset { distinctName }')))
  await update(a, 'revision: 5, name: "Cases", description: "Still edited"')
  expect(await names()).toEqual([{ distinctName: 'Cases (a)' }, { distinctName: 'Cases (b)' }])
  await update(b, 'revision: 5, name: "Others"')
  expect(await names()).toEqual([{ distinctName: 'Cases' }, { distinctName: 'Others' }])
})
