// What Brok says of how things stand, and what it declines.
import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { NOON_OFFSET_MINUTES } from '../support/noon.ts'
import { ANSWER, expectToOpen } from '../support/references.ts'
import { recordStatements } from '../support/statements.ts'
import { ALL, workshop } from '../support/workshop.ts'

const forge = useForge()

const ask = (team, question, about?) =>
  team.run(
    `query ($project: ID!, $question: String!, $about: ID) {
      ask(project: $project, question: $question, about: $about, utcOffsetMinutes: ${NOON_OFFSET_MINUTES}) { ${ANSWER} } }`,
    { project: team.project, question, about },
  )

const verdictOf = async (team, question, about?) => {
  const answer = await ask(team, question, about)
  await expectToOpen(team, answer)
  return `${answer.verdict.state} ${answer.verdict.headline}`
}

test('a doubtful question is declined, and the nearest ones are offered of its subject', async () => {
  const team = await workshop(forge)
  const job = await team.job({ wrong: ALL })
  await team.job({ name: 'other' })
  const declined = await ask(team, 'Did bot fail because of the database?')
  expect(declined).toMatchObject({ intent: 'UNKNOWN', verdict: { state: 'UNKNOWN' }, about: job.agent.id })
  expect(declined.steps[0].text).toContain('“database”')
  expect(declined.followUps).toHaveLength(3)
  expect(declined.followUps[0]).toMatchObject({ question: 'Why did it fail?', about: job.agent.id })
  for (const { question, about } of declined.followUps)
    expect((await ask(team, question, about)).intent).not.toBe('UNKNOWN')
})

test('a question about all agents drops the last subject', async () => {
  const team = await workshop(forge)
  await team.job({ name: 'broken', wrong: ALL })
  const { agent } = await team.job({ name: 'sound' })
  for (const question of ['Are any agents failing?', 'What did we spend today?', 'Did anything fail today?'])
    expect(await ask(team, question, agent.id)).toEqual(await ask(team, question))
  expect(await verdictOf(team, 'Are any agents failing?', agent.id)).toBe('FAILED 1 of 2 agents is failing.')
  expect((await ask(team, 'What did it cost today?', agent.id)).understood).toBe('This is still about sound.')
})

test('agents are ranked only on the same items and metrics, and only where they can be told apart', async () => {
  const team = await workshop(forge)
  await team.job({ name: 'sound' })
  await team.job({ name: 'elsewhere', on: 'other-set', items: echoItems(12) })
  await team.job({ name: 'lenient', metrics: [{ type: 'NON_EMPTY' }] })
  expect(await verdictOf(team, 'Which agent is best?')).toMatch(/^UNKNOWN The agents cannot be compared/)

  await team.job({ name: 'broken', wrong: ALL })
  await team.job({ name: 'broken', label: 'candidate' })
  expect(await verdictOf(team, 'Which agent is best?')).toBe(
    'HEALTHY On cases, sound is the best of 2 agents, with a pass rate of 100%. 2 other agents cannot be compared with these.',
  )
  const statements = async () => (await recordStatements(forge.server, () => ask(team, 'Which agent is best?'))).length
  await team.job({ name: 'close', wrong: [0] })
  expect(await verdictOf(team, 'Which agent is best?')).toMatch(
    /^UNKNOWN .* sound, at 100%, cannot be told apart from close\./,
  )
  expect(await verdictOf(team, 'Which agent is worst?')).toMatch(/^FAILED On cases, broken is the worst of 3 agents/)
  expect(await verdictOf(team, 'Which agent is best on other-set?')).toMatch(/^UNKNOWN .* no two have run other-set/)

  const few = await statements()
  for (const name of ['fourth', 'fifth', 'sixth']) await team.job({ name, wrong: [0] })
  expect(await statements()).toBe(few)
})

test('a broken category is named, and none is where wrong answers are spread', async () => {
  const team = await workshop(forge)
  const items = echoItems(30).map((item, index) => ({
    ...item,
    topic: ['refunds', 'sizes', 'parcels'][Math.floor(index / 10)],
  }))
  const verdict = () => verdictOf(team, 'Which category is broken?')
  await team.job({ items })
  expect(await verdict()).toMatch(/^HEALTHY No category is broken/)
  await team.job({ items, label: '2', wrong: [0, 10, 20] })
  expect(await verdict()).toMatch(/^UNKNOWN No category stands out/)
  await team.promote((await team.job({ items, label: '3', wrong: ALL })).agentVersion)
  expect(await verdict()).toMatch(/^(ATTENTION|FAILED) In bot v3 .*, topic “refunds” is broken\.$/)
  await team.job({ items, label: '4' })
  expect(await verdict()).toMatch(/In bot v3 .*, topic “refunds” is broken\.$/)
})

test('the prompt and the model of an agent are those that are live', async () => {
  const team = await workshop(forge)
  const { agent } = await team.job({ template: 'Please {{input}}' })
  const candidate = await team.job({ template: 'Kindly {{input}}' })
  await team.job({ name: 'other' })
  const question = 'What prompt and model does it use?'
  expect(await verdictOf(team, question, agent.id)).toBe(
    'HEALTHY bot v1 is live with the prompt wording v1. It names no model, so its own code chooses one.',
  )
  await team.promote(candidate.promptVersion, 'More polite')
  const { verdict, steps } = await ask(team, question, agent.id)
  expect([verdict.headline, steps[1].text]).toEqual([
    expect.stringContaining('wording v2'),
    expect.stringMatching(/^wording: promoted v2 .* “More polite”/),
  ])
  expect(await verdictOf(team, 'Which version of wording is live?')).toContain('v2 is active')

  await team.job({ label: '2', template: 'Kindly {{input}}' })
  expect(await verdictOf(team, 'What model does bot v2 use?')).toMatch(
    /v2 is not live\. It names no model.* bot v1 is live/,
  )

  const { url } = await mockProvider({ chat: ({ messages }) => messages.at(-1).content })
  const providers = [{ name: 'acme', type: 'CUSTOM', url, model: 'large' }]
  await team.evaluate({ name: 'modelled', agent: { provider: 'acme' }, providers })
  expect(await verdictOf(team, 'Which model does modelled use?')).toMatch(/no prompt on record\. Its model is large/)
})

test('it is fixed only once what is live has passed since the trouble', async () => {
  const team = await workshop(forge)
  const good = await team.job()
  expect(await verdictOf(team, 'Is it fixed now?')).toBe('HEALTHY No job of bot has failed.')
  const broken = await team.job({ label: '2', wrong: ALL })
  const verdict = () => verdictOf(team, 'Is it fixed now?', broken.id)
  await team.promote(broken.agentVersion)
  expect(await verdict()).toMatch(/^FAILED No\. bot v2 is still failing on cases\./)
  await team.job({ label: '3' })
  expect(await verdict()).toMatch(/^FAILED No\. .* A later job passed with something else: bot v3 /)
  expect(await verdictOf(team, 'Did bot v3 fix it?')).toBe('HEALTHY Yes. bot v3 has since passed on cases.')
  await team.promote(good.agentVersion)
  expect(await verdict()).toMatch(/^UNKNOWN Cannot tell\. What is live, bot v1, has not run on cases since/)
  await team.job()
  expect(await verdict()).toBe('HEALTHY Yes. bot v1 has since passed on cases.')
})
