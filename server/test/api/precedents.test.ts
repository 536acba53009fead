import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { barrier, echoItems } from '../support/mock-agent.ts'
import { ALL, idsOf, read, uuidIn, workshop } from '../support/workshop.ts'

const forge = useForge()

const gate = { minPassRate: 0.95 }

const idOf = (job, earlier) => `precedent:${uuidIn(job.id)}:${uuidIn(earlier.id)}`

const precedentsOf = async (api, { id }, fields = 'id') =>
  (await read(api, id, 'EvaluationJob', `precedents { totalCount nodes { ${fields} } }`)).precedents

test('they share an agent, a prompt or a dataset, and rank by cause, then failing items, then recency', async () => {
  const shop = await workshop(forge)
  const template = 'Say {{input}}'
  const sameItems = await shop.job({ gate, wrong: [1, 2], items: echoItems(10).reverse(), trials: 2 })
  const older = await shop.job({ gate, wrong: [1, 7], name: 'other', template, on: 'elsewhere' })
  const newer = await shop.job({ gate, wrong: [2], name: 'other' })
  const outage = await shop.job({ gate, down: [1, 2, 3] })
  const stranger = await shop.job({ gate, wrong: [1, 2, 3], name: 'other', on: 'elsewhere' })
  const sound = await shop.job()
  const job = await shop.job({ gate, wrong: [1, 2, 3], template })
  const later = await shop.job({ gate, wrong: [1, 2, 3] })

  const fields = 'id shares cause hasSameCause sharedFailures'
  const { nodes } = await precedentsOf(shop, job, fields)
  const wrong = expect.stringMatching(/^answers failed /)
  expect(nodes.map(Object.values)).toEqual([
    [idOf(job, sameItems), ['AGENT', 'DATASET'], wrong, true, 2],
    [idOf(job, newer), ['DATASET'], wrong, true, 1],
    [idOf(job, older), ['PROMPT'], wrong, true, 1],
    [idOf(job, outage), ['AGENT', 'DATASET'], 'calls failed: server error', false, 3],
  ])
  for (const precedent of nodes) expect(await shop.read(precedent.id, 'Precedent', fields)).toEqual(precedent)
  for (const other of [stranger, sound, later, job]) expect(await shop.node(idOf(job, other))).toBeNull()
  expect((await precedentsOf(shop, sound, 'sharedFailures')).nodes).toEqual(Array(3).fill({ sharedFailures: 0 }))
})

test('a regression above its floor is one, and it names the decisions before the next untroubled job', async () => {
  const shop = await workshop(forge)
  const items = echoItems(30)
  const good = await shop.job({ items })
  const bad = await shop.job({ items, label: '2', wrong: ALL, gate: { baseline: good.id } })
  await shop.promote(bad.agentVersion, 'Anyway')
  const elsewhere = await shop.job({ on: 'elsewhere' })
  const resolution = async () =>
    (
      await precedentsOf(
        shop,
        elsewhere,
        'resolution { basis job { id } decisions { nodes { rationale } } changes { pin after } }',
      )
    ).nodes
  expect(await resolution()).toEqual([{ resolution: null }])

  await shop.promote(good.agentVersion, 'Back')
  const recovery = await shop.job({ items })
  await shop.promote(bad.agentVersion, 'Too late to count')
  await shop.job({ items })
  expect(await resolution()).toEqual([
    {
      resolution: {
        basis: 'INFERRED',
        job: { id: recovery.id },
        decisions: { nodes: [{ rationale: 'Anyway' }, { rationale: 'Back' }] },
        changes: [{ pin: 'AGENT', after: 'bot v1 (1)' }],
      },
    },
  ])
})

test('a fix that is evaluated and only then made active is its resolution, each time', async () => {
  const shop = await workshop(forge)
  const reasons = async (job, earlier) => {
    const fields = 'resolution { decisions { nodes { rationale } } }'
    const { resolution } = await shop.read(idOf(job, earlier), 'Precedent', fields)
    return resolution.decisions.nodes.map(({ rationale }) => rationale)
  }
  const bad = await shop.job({ wrong: ALL })
  const fix = await shop.job({ label: '2' })
  expect(await reasons(fix, bad)).toEqual([])
  await shop.promote(fix.agentVersion, 'Fixed')

  const relapse = await shop.job({ label: '3', wrong: ALL })
  await shop.promote(relapse.agentVersion, 'Anyway')
  const again = await shop.job({ label: '2' })
  await shop.promote(fix.agentVersion, 'Back')
  expect([await reasons(again, bad), await reasons(again, relapse)]).toEqual([['Fixed'], ['Anyway', 'Back']])
})

test('an id keeps opening when either of its jobs is resumed', async () => {
  const shop = await workshop(forge)
  const [first, second] = [barrier(), barrier()]
  const earlier = await shop.job({ down: ALL })
  shop.weather.held = first.opened
  const job = await shop.start()
  await shop.act('cancelEvaluation', job.id)
  await shop.act('resumeEvaluation', job.id)
  await shop.act('cancelEvaluation', job.id)
  first.open()
  const meanwhile = await shop.job({ wrong: ALL })

  shop.weather.held = second.opened
  await shop.act('resumeEvaluation', job.id)
  await shop.act('cancelEvaluation', job.id)
  const ids = idsOf(await precedentsOf(shop, job))
  expect(ids).toEqual([idOf(job, meanwhile), idOf(job, earlier)])
  for (const { id } of [job, earlier]) await shop.act('resumeEvaluation', id)
  expect(await Promise.all(ids.map((id) => shop.node(id)))).toEqual(ids.map((id) => ({ id })))
  for (const { id } of [job, earlier]) await shop.act('cancelEvaluation', id)
  second.open()

  const newest = await shop.job({ down: ALL })
  await shop.act('resumeEvaluation', newest.id)
  expect(await shop.node(idOf(meanwhile, newest))).toBeNull()
  await shop.ended(newest.id)
})

test("a private agent's trouble is no precedent for others", async () => {
  const shop = await workshop(forge)
  const secret = await shop.job({ name: 'secret', wrong: ALL })
  const job = await shop.job({ wrong: ALL })
  await shop.hide(secret.agent)
  const [member, stranger] = [await shop.key('MEMBER'), await (await forge.tenant()).key('ADMIN')]
  const id = idOf(job, secret)
  expect(await precedentsOf(shop, job)).toEqual({ totalCount: 1, nodes: [{ id }] })
  expect(await precedentsOf(member, job)).toEqual({ totalCount: 0, nodes: [] })
  expect([await member.node(id), await stranger.node(id)]).toEqual([null, null])
})
