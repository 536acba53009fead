import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems } from '../support/mock-agent.ts'
import { workshop } from '../support/workshop.ts'

const forge = useForge()

const BLAME = `status basis headline broke { job { id } runId } lastPassed { job { id } }
  changes { pin before after rationale decision { id } } history { nodes { job { id } passed failed } }`

async function blame(shop, { agent, datasetVersion }, sequence, api = shop) {
  const { item } = await shop.read(datasetVersion.id, 'DatasetVersion', `item(sequence: ${sequence}) { id }`)
  return api.run(`query ($item: ID!, $agent: ID!) { blame(item: $item, agent: $agent) { ${BLAME} } }`, {
    item: item.id,
    agent: agent.id,
  })
}

const blamesOf = async (shop, { id }, fields = 'status') =>
  (await shop.read(id, 'EvaluationJob', `runs { nodes { blame { ${fields} } } }`)).runs.nodes.map((run) => run.blame)

test('it names the job in which an item broke, the change, and the decision behind that', async () => {
  const shop = await workshop(forge)
  const good = await shop.job({ wrong: [2] })
  await shop.job({ name: 'other', wrong: [0, 1] })
  const bad = await shop.job({ label: '2', notes: 'Smaller model', wrong: [0, 2] })
  const still = await shop.job({ label: '3', wrong: [0, 2] })
  const found = await blame(shop, good, 1)
  expect(found).toMatchObject({
    status: 'BROKEN',
    basis: 'INFERRED',
    headline: 'It broke in the job of bot v2 on cases v1, where the agent changed.',
    broke: { job: { id: bad.id } },
    lastPassed: { job: { id: good.id } },
    changes: [{ pin: 'AGENT', before: 'bot v1 (1)', after: 'bot v2 (2)', rationale: 'Smaller model', decision: null }],
  })
  expect(found.history.nodes.map(({ job, passed }) => [job.id, passed])).toEqual([
    [still.id, 0],
    [bad.id, 0],
    [good.id, 1],
  ])
  expect(await shop.read(found.broke.runId, 'Run', 'sequence outcome')).toEqual({ sequence: 1, outcome: 'FAILED' })

  await shop.promote(bad.agentVersion, 'Cheaper')
  await shop.job({ label: '4', wrong: [2] })
  expect(await blame(shop, good, 1)).toMatchObject({
    status: 'FIXED',
    changes: [{ rationale: 'Cheaper', decision: { id: `decision:${bad.agentVersion.id}` } }],
  })
  expect((await blamesOf(shop, bad)).slice(0, 3).map(({ status }) => status)).toEqual([
    'BROKEN',
    'PASSING',
    'NEVER_PASSED',
  ])
})

test('an item that flips under one version is flaky, and blamed on nothing', async () => {
  const shop = await workshop(forge)
  const job = await shop.job()
  shop.weather.wrong = [0]
  await shop.job({ trials: 2 })
  expect(await blame(shop, job, 1)).toMatchObject({
    status: 'FLAKY',
    broke: null,
    changes: [],
    history: { nodes: [{ failed: 2 }, { passed: 1 }] },
  })
})

test('an item is followed across versions of its dataset, which is blamed only if the item changed', async () => {
  const shop = await workshop(forge)
  const before = await shop.job({ template: 'Say {{input}}' })
  const after = await shop.job({ template: 'Badly say {{input}}', items: echoItems(11).reverse() })
  for (const found of [await blame(shop, before, 1), await blame(shop, after, 11)])
    expect(found).toMatchObject({ status: 'BROKEN', changes: [{ pin: 'PROMPT' }] })
  expect((await blamesOf(shop, after)).map(({ status }) => status)).toEqual([
    'NEVER_PASSED',
    ...Array(10).fill('BROKEN'),
  ])
})

test('an item is known by its id, and among equal inputs as the one most like it', async () => {
  const shop = await workshop(forge)
  await shop.job({ on: 'keyed', items: [{ id: 'a', input: 'item-0', expected: 'item-0' }] })
  const edited = await shop.job({ on: 'keyed', items: [{ id: 'a', input: 'item-1', expected: 'item-0' }] })
  expect(await blame(shop, edited, 1)).toMatchObject({ status: 'BROKEN', changes: [{ pin: 'DATASET' }] })

  const twins = ['item-0', 'other'].map((expected) => ({ input: 'item-0', expected }))
  await shop.job({ on: 'twins', items: twins })
  const swapped = await shop.job({ on: 'twins', items: twins.toReversed() })
  expect(await blamesOf(shop, swapped, 'status history { totalCount }')).toEqual([
    { status: 'NEVER_PASSED', history: { totalCount: 2 } },
    { status: 'PASSING', history: { totalCount: 2 } },
  ])
})

test('an agent that never ran an item has no history of it, and one that is hidden is not found', async () => {
  const shop = await workshop(forge)
  const job = await shop.job()
  const unrun = { ...job, agent: await shop.createAgent('idle') }
  expect(await blame(shop, unrun, 1)).toMatchObject({ status: 'UNMEASURED', basis: 'UNKNOWN', history: { nodes: [] } })

  await shop.hide(job.agent)
  for (const api of [await shop.key('MEMBER'), await (await forge.tenant()).key('ADMIN')])
    await expect(blame(shop, job, 1, api)).rejects.toMatchObject({ code: 'NOT_FOUND' })
  await expect(shop.run(`{ blame(item: "item:x", agent: "${job.agent.id}") { status } }`)).rejects.toMatchObject({
    code: 'NOT_FOUND',
  })
})
