import { expect, test } from 'vitest'
import { DEMO_TABS } from '../../src/app/http/playground.ts'
import { useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { ALL, idsOf, read, uuidIn, workshop } from '../support/workshop.ts'

const forge = useForge()

async function attention(api) {
  const fields = 'attention { state headline concerns { nodes { subject { title } state reason job { id } } } }'
  const { concerns, ...rest } = (await read(api, api.project, 'Project', fields)).attention
  return { ...rest, concerns: concerns.nodes.map(({ subject, state, job }) => [subject.title, state, job?.id]) }
}

test('attention goes by the agents in use, the gravest first', async () => {
  const shop = await workshop(forge)
  expect(await attention(shop)).toEqual({ state: 'UNKNOWN', headline: 'There is no agent in use.', concerns: [] })
  await shop.job()
  expect(await attention(shop)).toMatchObject({ state: 'HEALTHY', concerns: [] })

  const broken = await shop.job({ name: 'broken', wrong: ALL })
  const idle = await shop.createAgent('idle')
  const candidate = await shop.job({ wrong: ALL })
  expect(await attention(shop)).toEqual({
    state: 'FAILED',
    headline: '1 of 3 agents is failing, 1 is live but untested and 1 needs a look.',
    concerns: [
      ['broken', 'FAILED', broken.id],
      ['idle', 'RISK', undefined],
      ['bot', 'ATTENTION', candidate.id],
    ],
  })

  await shop.hide(broken.agent)
  await shop.archive(idle)
  expect(await attention(await shop.key('MEMBER'))).toMatchObject({ headline: 'The agent needs a look.' })
})

test('a failure with a candidate prompt is a concern, and one of the active version on a retired dataset is not', async () => {
  const shop = await workshop(forge)
  await shop.job({ template: 'Say {{input}}' })
  const candidate = await shop.job({ template: 'Badly say {{input}}' })
  expect((await attention(shop)).concerns).toEqual([['bot', 'ATTENTION', candidate.id]])
  shop.weather.wrong = ALL
  await shop.archive((await shop.job({ on: 'stale', template: 'Say {{input}}' })).dataset)
  expect((await attention(shop)).concerns).toEqual([])
})

test('a failed health check is a concern', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent()
  const job = await team.evaluate({ url: agent.url })
  await team.act('updateAgent', job.agent.id, `input: { revision: 1, healthUrl: "${agent.url}health" }`)
  agent.answer = (_body, { response }) => void response.writeHead(503).end()
  await team.run(`mutation { checkAgentHealth(id: "${job.agent.id}") { state } }`)
  expect((await attention(team)).concerns).toEqual([['bot', 'FAILED', undefined]])
})

test('regressions are the recent jobs that fell below their baseline, as far as one may see them', async () => {
  const shop = await workshop(forge)
  const gate = { baseline: (await shop.job()).id }
  const [old, secret] = [
    await shop.job({ gate, wrong: ALL }),
    await shop.job({ gate, name: 'secret', wrong: ALL.slice(4) }),
  ]
  await shop.job({ gate, wrong: ALL.slice(5) })
  await shop.job({ wrong: ALL })
  await shop.hide(secret.agent)
  await forge.server.services.prisma.evaluationJob.update({
    where: { id: uuidIn(old.id) },
    data: { completedAt: new Date(Date.now() - 20 * 86_400_000) },
  })
  const regressions = async (api, days) =>
    idsOf((await read(api, shop.project, 'Project', `regressions(days: ${days}) { nodes { id } }`)).regressions)
  expect(await regressions(shop, 14)).toEqual([secret.id])
  expect(await regressions(shop, 30)).toEqual([secret.id, old.id])
  expect(await regressions(await shop.key('MEMBER'), 30)).toEqual([old.id])
  for (const days of [0, 367]) await expect(regressions(shop, days)).rejects.toMatchObject({ code: 'BAD_INPUT' })
})

test("the playground's tabs run as they stand on the demo", async () => {
  const { organization } = await forge.tenant()
  const project = await forge.owner.run(
    `mutation { createProject(input: { organizationId: "${organization}", name: "demo" }) { id } }`,
  )
  await forge.owner.run(`mutation { createDemo(project: "${project.id}") { id } }`)
  const replies = await Promise.all(DEMO_TABS.map(({ query }) => forge.owner.raw(query)))
  expect(replies.flatMap(({ errors = [] }) => errors)).toEqual([])
  const shown = [
    'Every worker is busy',
    'precedent:',
    'Outage',
    'Rolled back to v2',
    '"REGRESSED"',
    '"BROKEN"',
    'knowledge:',
  ]
  expect(replies.map((reply) => JSON.stringify(reply))).toEqual(shown.map((text) => expect.stringContaining(text)))
})
