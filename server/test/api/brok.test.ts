import { beforeEach, describe, expect, test } from 'vitest'
import { BRIEF_KINDS } from '../../src/brok/briefs/briefs.ts'
import { INTENT_QUESTIONS } from '../../src/brok/questions.ts'
import { builds, range } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'
import { NOON_OFFSET_MINUTES } from '../support/noon.ts'
import { ANSWER, expectToOpen, INVESTIGATION } from '../support/references.ts'
import { ALL, workshop } from '../support/workshop.ts'

const forge = useForge()

const ask = (team, question, turn = {}) =>
  team.run(
    `query ($project: ID!, $question: String!, $about: ID, $lastIntent: Intent) {
      ask(project: $project, question: $question, about: $about, lastIntent: $lastIntent, utcOffsetMinutes: ${NOON_OFFSET_MINUTES}) { ${ANSWER} } }`,
    { project: team.project, question, ...turn },
  )

const brief = (team, kind) => team.run(`{ brief(project: "${team.project}", kind: ${kind}) { ${ANSWER} } }`)
const cited = ({ references }) => references.map(({ id }) => id.replace(/^evidence:/, ''))
const textOf = ({ verdict, steps }) => [verdict.headline, ...steps.map(({ text }) => text)].join('\n')

/** refund-bot: v1 passes, v2 errors, v3 is promoted untested and is wrong, v4 passes, v5 never ran. */
async function history() {
  const team = await workshop(forge)
  const run = (label, rest) => team.job({ name: 'refund-bot', on: 'refund-cases', label, ...rest })
  const good = await run('1', { notes: 'First cut' })
  const broken = await run('2', { down: ALL })
  const tried = await team.run(
    `mutation { createAgentVersion(agentId: "${good.agent.id}", input: { url: "${team.url}?${ALL.map((n) => `wrong=${n}`).join('&')}", label: "3" }) { id } }`,
  )
  await team.promote(tried, 'Refunds must be <b>quicker</b>')
  const wrong = await run('3', { wrong: ALL })
  const fixed = await run('4')
  await team.run(
    `mutation { createAgentVersion(agentId: "${good.agent.id}", input: { url: "${team.url}", label: "5" }) { id } }`,
  )
  const triage = await team.job({ name: 'triage-agent', on: 'refund-cases', template: 'Please {{input}}' })
  return { team, good, broken, wrong, fixed, triage }
}

test(
  'every intent and brief answers on an empty project and on a history, and all that it cites opens',
  { timeout: 120_000 },
  async () => {
    const { team, wrong, triage } = await history()
    const { url } = await mockProvider({ chat: (_body, { response }) => refuse(response, 500, 'Down') })
    const modelled = await team.evaluate({
      name: 'modelled',
      agent: { provider: 'acme' },
      providers: [{ name: 'acme', type: 'CUSTOM', url, model: 'm' }],
      retries: 0,
    })
    const empty = await forge.tenant()
    const replies = []
    for (const [intent, words] of Object.entries(INTENT_QUESTIONS)) {
      const subjects =
        words.length === 0 ? [''] : ['refund-bot', 'refund-bot v4', 'wording', 'refund-cases', 'acme', 'it']
      const answers = await Promise.all(subjects.map((name) => ask(team, words(name))))
      const bare = await ask(empty, words('it'))
      expect([answers[0].intent, bare.intent]).toEqual([intent, intent])
      expect([intent, bare.verdict.state]).toEqual([intent, 'UNKNOWN'])
      await expectToOpen(empty, bare)
      replies.push(...answers, await ask(team, words('it'), { about: wrong.id }))
    }
    for (const kind of Object.keys(BRIEF_KINDS)) {
      const [full, bare] = [await brief(team, kind), await brief(empty, kind)]
      expect([kind, full.steps.length > 0, bare.verdict.state]).toEqual([kind, true, 'UNKNOWN'])
      expect(textOf(await ask(team, `Give me the ${kind.toLowerCase()} brief`)).split('\n')[0]).toBe(
        full.verdict.headline,
      )
      await expectToOpen(empty, bare)
      replies.push(full)
    }
    for (const { id } of [wrong, triage, modelled]) replies.push(await team.run(INVESTIGATION, { job: id }))
    expect(await expectToOpen(team, replies)).toBeGreaterThan(30)

    const intents = new Map(Object.entries(INTENT_QUESTIONS).map(([intent, words]) => [words('it'), intent]))
    const offered = new Map(
      replies
        .filter(({ verdict }) => !verdict.headline.startsWith('Which'))
        .flatMap(({ followUps }) => followUps)
        .map((offer) => [offer.question + offer.about, offer]),
    )
    for (const { question, about } of offered.values()) {
      const { intent, verdict } = await ask(team, question, { about })
      expect([question, intent]).toEqual([question, intents.get(question)])
      expect(verdict.headline).not.toMatch(/cannot answer|is called/)
    }
  },
)

describe('on a history', () => {
  let story
  // The mock agent closes with the test that made it, and no question calls it.
  beforeEach(async () => void (story ??= await history()))

  test('a failure is the newest troubled job, of any version', async () => {
    const answer = await ask(story.team, 'Why did refund-bot fail?')
    expect(answer).toMatchObject({ verdict: { state: 'FAILED' }, about: story.wrong.id, understood: null })
    expect(await ask(story.team, 'why did refund-bot v2 fail')).toMatchObject({ about: story.broken.id })
    expect((await ask(story.team, 'Where did refund-bot v2 break?')).verdict.headline).toContain(
      'the call step: 10 of 10',
    )
    expect((await ask(story.team, 'Why did refund-bot fail last month?')).verdict).toEqual({
      state: 'UNKNOWN',
      headline: 'There is no finished job of refund-bot last month.',
    })
    expect((await ask(story.team, 'Why did triage-agent fail?')).verdict).toEqual({
      state: 'HEALTHY',
      headline: 'No job of triage-agent has failed.',
    })
  })

  test.each([
    ['Should I promote refund-bot v4?', 'HEALTHY', 'Yes. It is significantly better than v3'],
    ['Should I promote refund-bot v2?', 'FAILED', 'No.'],
    ['Should I promote refund-bot v5?', 'UNKNOWN', 'Cannot tell'],
    ['Should I promote refund-bot v3?', 'FAILED', 'is active already'],
    ['Should I promote refund-bot v9?', 'UNKNOWN', 'refund-bot has no version v9'],
    ['Should I promote refund-bot 2?', 'FAILED', 'Promote refund-bot v2? No.'],
    ['Should I promote refund-bot canary?', 'UNKNOWN', 'refund-bot has no version canary'],
    ['Is refund-bot v3 worse than v1?', 'FAILED', 'refund-bot v3 against v1: The pass rate fell by 100 points'],
    ['Is refund-bot better than triage-agent?', 'UNKNOWN', 'Which one do you mean?'],
    ['Why did the billing bot fail?', 'UNKNOWN', 'is called “billing”'],
    ['Should we roll back refund-bot?', 'FAILED', 'Yes, to v1'],
    ['Should we roll back triage-agent?', 'HEALTHY', 'nothing to roll back to'],
    ['Why was refund-bot v3 promoted?', 'FAILED', 'Refunds must be <b>quicker</b>'],
    ['Why was refund-bot v4 promoted?', 'HEALTHY', 'never promoted'],
    ['Which decisions have nothing behind them?', 'ATTENTION', 'It was measured only afterwards'],
    ['What do we know about refunds?', 'FAILED', 'Refunds must be'],
    ['What do we know about payroll?', 'UNKNOWN', 'The record has nothing about payroll'],
    ['Does the evidence contradict us?', 'FAILED', 'refund-bot v3 was chosen'],
    ['What is our biggest risk?', 'FAILED', 'The biggest risk is refund-bot'],
    ['What happened today?', 'FAILED', '5 jobs ended, 2 troubled'],
    ['What happened yesterday?', 'UNKNOWN', '0 jobs ended'],
    ['What changed in refund-bot since v4?', 'UNKNOWN', 'From v4 to v5'],
    ['Is refund-bot flaky?', 'UNKNOWN', 'Cannot tell whether the newest jobs of refund-bot are flaky'],
    ['Why was refund-bot archived?', 'UNKNOWN', 'There was no archiving of refund-bot'],
    ['Why is refund-bot v1 the way it is?', 'FAILED', 'created v1, because “First cut”'],
    ["What changed in refund-bot's prompt?", 'UNKNOWN', 'No job of that agent has run with a prompt'],
    ['What depends on refund-cases?', 'HEALTHY', 'triage-agent'],
    ['Why did cost go up?', 'UNKNOWN', 'No job reported its cost'],
    ['Why did payroll-wizard fail?', 'UNKNOWN', 'is called “payroll-wizard”'],
    ['Why did refund-bot-eu fail?', 'UNKNOWN', 'is called “refund-bot-eu”'],
    ['Should I promote refund-cases?', 'UNKNOWN', 'refund-cases is a dataset'],
    ['What is the capital of France?', 'UNKNOWN', 'not a question that the record can answer'],
  ])('%s', async (question, state, words) => {
    const answer = await ask(story.team, question)
    expect([answer.verdict.state, textOf(answer)]).toEqual([state, expect.stringContaining(words)])
    expect(answer.followUps.length).toBeGreaterThan(0)
  })

  test.each([
    [
      'Why did item 3 of refund-bot fail?',
      'FAILED',
      /^Item 3 failed in refund-bot v3 .* On “EXACT_MATCH”.* passes again in the newest job/,
    ],
    ['Why did item 3 of refund-bot v2 fail?', 'FAILED', /^Item 3 errored in refund-bot v2 .* HTTP 503/],
    ['Why did triage-agent fail on item 3?', 'HEALTHY', /^Item 3 did not fail/],
    ['Why did refund-bot fail on item 11?', 'UNKNOWN', /has no run of item 11/],
    ['Why did item 3 fail?', 'UNKNOWN', /^Which agent/],
    ['Why did items 3 and 4 of refund-bot fail?', 'UNKNOWN', /^Brok cannot narrow .* “items 3 and 4”/],
    ['Should I promote refund-bot v4 if item 3 fails?', 'UNKNOWN', /^Brok is not sure/],
    ['Why does refund-bot fail on vouchers?', 'UNKNOWN', /^Brok cannot narrow .* “vouchers”/],
    ['Why did the first job of refund-bot fail?', 'UNKNOWN', /^Brok cannot narrow .* “first job”/],
    ['Why did the last job of refund-bot fail?', 'HEALTHY', /^refund-bot v4 .* did not fail/],
    ['Why did refund-bot time out?', 'HEALTHY', /^There were no timeouts in the 4 jobs of refund-bot/],
    ['Why did refund-bot return 503s?', 'FAILED', /^There were server errors in 1 of the 4 jobs .* refund-bot v2 /],
    ['Why did refund-bot return 502s?', 'FAILED', /HTTP 503.* another status than 502/],
    ['Why did refund-bot fail exact match?', 'ATTENTION', /^refund-bot v3 .* “EXACT_MATCH” in 0 of 10 runs/],
    [
      'Why did exact match drop in refund-bot v2?',
      'ATTENTION',
      /^refund-bot v2 .* Before it, refund-bot v1 .* 10 of 10/,
    ],
    ['What was the pass rate of v4 on refund-cases?', 'HEALTHY', /^refund-bot v4 on refund-cases v1 passed 100%/],
    ['Why did the politeness metric fail?', 'UNKNOWN', /^No metric “politeness”/],
    ['Why did refund-bot improve?', 'HEALTHY', /^refund-bot v4 .* against refund-bot v3 .* rose by 100 points/],
    ['Why did refund-bot v2 improve?', 'UNKNOWN', /^Cannot tell how the pass rate of refund-bot v2 moved/],
    ['Why did refund-bot v4 get worse?', 'HEALTHY', /^No clear fall in the pass rate of refund-bot v4/],
    ['Why did the pass rate of refund-bot drop to 70%?', 'FAILED', /fell by 100 .* “70%” is not among these figures/],
    ['Is refund-bot v4 worse than v3?', 'HEALTHY', /^refund-bot v4 against v3: The pass rate rose/],
    ['How fast is refund-bot?', 'HEALTHY', /^refund-bot v3 .* answered in a median of/],
    ['How long does refund-bot take to respond?', 'HEALTHY', /^refund-bot v3 .* answered in a median of/],
    ['What percent of cases does refund-bot v4 pass?', 'HEALTHY', /^refund-bot v4 .* passed 100%/],
    ['How did refund-bot end up at 100%?', 'HEALTHY', /^refund-bot v4 .* passed 100%/],
    ['Did refund-bot have connection problems?', 'HEALTHY', /^There were no network failures/],
    ['Has triage-agent ever failed exact match?', 'HEALTHY', /^No answer failed “EXACT_MATCH”/],
    ['How much does refund-bot cost?', 'UNKNOWN', /^No job of refund-bot reported its cost/],
    ['How do I make refund-bot faster?', 'UNKNOWN', /^Brok cannot tell how to lower the latency/],
    ['How many items did refund-bot v2 fail?', 'FAILED', /0 \(0%\) failed a metric and 10 \(100%\) errored/],
    ['How many items are in refund-cases?', 'HEALTHY', /v1 has 10 items/],
    ['Is refund-bot broken?', 'FAILED', /^refund-bot v3 is failing\..* A later job, refund-bot v4 /],
    ['Why is refund-bot hallucinating?', 'UNKNOWN', /^Brok is not sure/],
    ['Why was refund-bot v2 rolled back?', 'UNKNOWN', /^There was no rollback of refund-bot v2/],
    ['When was refund-bot v3 promoted?', 'FAILED', /was made active by .+ at \d{4}-/],
  ])('it answers what was asked, or says that it cannot: %s', async (question, state, headline) => {
    const answer = await ask(story.team, question)
    expect(answer.verdict).toEqual({ state, headline: expect.stringMatching(headline) })
    expect(answer.followUps.length).toBeGreaterThan(0)
    await expectToOpen(story.team, answer)
  })

  test("a run's id names its item, and what an answer leaves out is said", async () => {
    const { references } = await ask(story.team, 'Why did item 3 of refund-bot v2 fail?')
    const { id } = references.find((reference) => reference.id.startsWith('run:'))
    expect((await ask(story.team, `Why did ${id} fail?`)).verdict.headline).toMatch(/^Item 3 errored/)
    expect((await ask(story.team, 'Should we roll refund-bot back because of the timeouts?')).understood).toBe(
      'Brok passed over “timeouts” in the question.',
    )
  })

  test('an item is blamed on the version that it failed in, though an earlier one ran since', async () => {
    const team = await workshop(forge)
    for (const [label, wrong] of [
      ['1', []],
      ['2', ALL],
      ['1', []],
    ])
      await team.job({ name: 'refund-bot', on: 'refund-cases', label, wrong })
    expect((await ask(team, 'Who broke item 1?')).verdict.headline).toMatch(
      /^Item 1 failed in refund-bot v2 .* Across jobs: it broke in the job of refund-bot v2 /,
    )
    expect((await ask(team, 'What happened on item 1?')).verdict.headline).toMatch(
      /^Item 1 passed in refund-bot v1 .* Leaving out later jobs and versions: no answer to it has failed/,
    )
  })

  test('two jobs are compared', async () => {
    const { verdict } = await ask(story.team, `Compare ${story.wrong.id} and ${story.good.id}`)
    expect(verdict).toEqual({
      state: 'FAILED',
      headline: expect.stringMatching(/^refund-bot v3 .* against refund-bot v1 .* fell by 100/),
    })
  })

  test('the subject carries over, and Brok says so', async () => {
    const { about } = await ask(story.team, 'Why did refund-bot fail?')
    const next = await ask(story.team, 'Has this happened before?', { about })
    expect(next.understood).toMatch(/^This is still about the job of refund-bot v3 on refund-cases v1 \(.{9}\)\.$/)
    expect(cited(next)).toContain(story.broken.id)
    expect((await ask(story.team, 'What depends on this dataset?', { about })).about).toBe(story.good.dataset.id)
    expect(await ask(story.team, 'And v2?', { about, lastIntent: 'FAILURE_EXPLAIN' })).toMatchObject({
      about: story.broken.id,
    })
    expect((await ask(story.team, 'Tell me about triage-agent', { about })).understood).toBeNull()
  })

  test('a small typo is forgiven aloud, and an id is a name', async () => {
    expect(await ask(story.team, 'why did refnud-bot fail')).toMatchObject({
      about: story.wrong.id,
      understood: '“refnud-bot” was read as refund-bot.',
    })
    expect((await ask(story.team, `Why did ${story.broken.id} fail?`)).about).toBe(story.broken.id)
  })

  test('with several that could be meant it asks which, and each choice answers', async () => {
    const { verdict, followUps } = await ask(story.team, 'Why was v1 promoted?')
    expect([verdict, followUps.length]).toEqual([{ state: 'UNKNOWN', headline: 'Which version do you mean?' }, 3])
    for (const { question, about } of followUps) expect((await ask(story.team, question, { about })).about).toBe(about)
  })

  test("another project's ids are unknown", async () => {
    const other = await workshop(forge)
    await other.job({ wrong: ALL })
    for (const answer of [
      await ask(other, `Why did ${story.wrong.id} fail?`),
      await ask(other, 'Why did it fail?', { about: story.wrong.id }),
    ])
      expect([answer.verdict.state, cited(answer)]).toEqual(['UNKNOWN', [other.project]])
  })

  test.each([
    [' ', 'The question is empty'],
    ['why '.repeat(200), 'at most 500 characters'],
  ])('a question of %# is refused', async (question, message) => {
    await expect(ask(story.team, question)).rejects.toThrow(message)
  })
})

test('a private agent is in no answer or brief for someone who cannot see it', async () => {
  const team = await workshop(forge)
  await team.job({ name: 'open', template: 'Please {{input}}' })
  const secret = await team.job({ name: 'skunkworks', template: 'Please {{input}}', down: ALL })
  await team.hide(secret.agent)
  const viewer = await team.key('VIEWER')
  const questions = Object.values(INTENT_QUESTIONS).flatMap((words) =>
    ['it', 'wording', 'cases'].map((name) => words(name)),
  )
  const replies = await Promise.all([
    ...[...new Set(questions)].map((question) => ask(viewer, question)),
    ...Object.keys(BRIEF_KINDS).map((kind) => brief(viewer, kind)),
  ])
  expect(JSON.stringify(replies)).not.toMatch(new RegExp(`skunkworks|${secret.id}|${secret.agent.id}`))
  expect((await ask(viewer, 'Why did "skunkworks" fail?')).verdict.headline).toContain('is called')
  expect(await viewer.run(INVESTIGATION, { job: secret.id })).toBeNull()
})

test('a rise in latency or cost is put down to the job where it came', async () => {
  const team = await forge.tenant()
  const build = async (label, wait, costUsd) => {
    const { url } = await mockAgent(
      async ({ input }) => (await new Promise((resolve) => setTimeout(resolve, wait)), { output: input, costUsd }),
    )
    return team.evaluate({ url, agent: { label }, items: echoItems(20), concurrency: 20 })
  }
  await build('1', 0, 0.01)
  const costly = await build('2', 0, 0.03)
  const slow = await build('3', 1500, 0.03)
  expect(await ask(team, 'Why did cost go up?')).toMatchObject({ about: costly.id, verdict: { state: 'ATTENTION' } })
  expect(await ask(team, 'why is bot so slow')).toMatchObject({ about: slow.id, verdict: { state: 'ATTENTION' } })
  expect((await ask(team, 'How much did we spend today?')).verdict.headline).toMatch(/3 completed jobs .* \$1\.40/)
  expect((await ask(team, 'Is v1 cheaper than v2?')).verdict.headline).toMatch(
    /^bot v1 against v2: Cost went from \$0\.03/,
  )
})

test('of two falls, a question that states a figure is about the one to that figure', async () => {
  const { team, run } = await builds(forge)
  await run({ label: '1' })
  const [earlier, later] = [
    await run({ label: '2', wrong: range(0, 8) }),
    await run({ label: '3', wrong: range(0, 16) }),
  ]
  expect((await ask(team, 'Why did the pass rate fall?')).about).toBe(later.id)
  expect((await ask(team, 'Why did the pass rate fall to 60%?')).about).toBe(earlier.id)
})

test('a job that tries another model does not fail the active version', async () => {
  const team = await forge.tenant()
  const { url } = await mockProvider({
    chat: ({ model, messages }) => (model === 'tiny' ? 'no idea' : messages.at(-1).content),
  })
  const settings = { agent: { provider: 'acme' }, providers: [{ name: 'acme', type: 'CUSTOM', url, model: 'large' }] }
  await team.evaluate(settings)
  expect((await team.evaluate({ ...settings, model: 'tiny' })).summary.passed).toBe(0)
  expect((await ask(team, 'Tell me about bot')).verdict.state).toBe('HEALTHY')
})

test('advice goes by labels, by the gate and by what changed', async () => {
  const team = await workshop(forge)
  const items = echoItems(60)
  const first = await team.job({ items, label: 'stable', template: 'Please {{input}}' })
  const gate = { baseline: first.id, maxRegressed: 0 }
  await team.job({ items, label: 'one-off', wrong: [1], template: 'Please {{input}}', gate })
  const canary = await team.job({ items, label: 'canary', wrong: [1, 2, 3, 4, 5], template: 'Please {{input}}' })
  expect(await ask(team, 'Should I promote bot one-off?')).toMatchObject({
    understood: '“one-off” was read as bot v2.',
    verdict: { state: 'FAILED', headline: expect.stringContaining('No. Its gate failed.') },
  })
  await team.promote(canary.agentVersion)
  expect((await ask(team, 'Should I roll back bot?')).verdict).toEqual({
    state: 'ATTENTION',
    headline: expect.stringContaining('looks worse than v1'),
  })
  await team.promote(first.agentVersion, 'Too many misses')
  expect((await ask(team, 'Why was bot v1 promoted?')).verdict.headline).toContain(
    'in a rollback; the reason given was “Too many misses”',
  )

  for (const [question, headline] of [
    ['Why did we roll bot back to v1?', /because “Too many misses”/],
    ['Why was bot v3 rolled back?', /because “Too many misses”/],
    ['Why was bot v1 rolled back?', /^There was no rollback of bot v1/],
    ['Why was bot rolled back last year?', /^There was no rollback of bot in \d{4}/],
  ])
    expect((await ask(team, question)).verdict.headline).toMatch(headline)

  await team.job({ items, label: 'stable', template: 'Please {{input}}' })
  await team.promote((await team.job({ items, label: 'stable', template: 'Badly {{input}}' })).promptVersion)
  await team.job({ items, label: 'stable', template: 'Badly {{input}}' })
  expect((await ask(team, 'Should I roll back bot?')).verdict.headline).toMatch(/^Roll wording back\? Yes, to v1/)
  team.weather.down = items.map((_, index) => index).slice(10)
  await team.job({ items, label: 'stable', template: 'Badly {{input}}' })
  expect((await ask(team, 'Should I roll back wording?')).verdict.headline).toMatch(/^Roll wording back\? Yes, to v1/)
  await team.promote((await team.job({ items, label: 'stable', template: 'Nicely {{input}}' })).promptVersion)
  expect((await ask(team, 'Should I roll back wording?')).verdict.headline).toContain('Look at the agent first')
})

test('a version that passed before it failed is not blamed outright, and the way back skips one that failed', async () => {
  const team = await workshop(forge)
  const advice = (name) => ask(team, `Should I roll back ${name}?`)
  const rollsBack = ({ recommendations }) => recommendations.some(({ text }) => text.startsWith('Roll back'))
  await team.job({ template: 'Please {{input}}' })
  await team.promote((await team.job({ template: 'Kindly {{input}}' })).promptVersion)
  team.weather.wrong = ALL
  await team.job({ template: 'Kindly {{input}}' })
  for (const answer of [await advice('bot'), await advice('wording')]) {
    expect(answer.verdict.headline).toMatch(
      /^Roll wording back\? Perhaps, to v1\. v2 is failing, but it passed .* nothing/,
    )
    expect(rollsBack(answer)).toBe(false)
  }
  team.weather.wrong = []
  await team.job({ template: 'Please {{input}}' })
  const rerun = await advice('bot')
  expect([rerun.verdict.headline, rollsBack(rerun)]).toEqual([
    expect.stringMatching(/^Roll wording back\? Yes, to v1/),
    true,
  ])

  for (const label of ['2', '3'])
    await team.promote((await team.job({ label, wrong: ALL, template: 'Kindly {{input}}' })).agentVersion)
  expect((await advice('bot')).verdict.headline).toMatch(/^Roll back\? Yes, both: bot to v1 and wording to v1/)
})

test('the record names no flag of the command line', async () => {
  const team = await workshop(forge)
  const job = await team.job({ gate: { baseline: 'active' } })
  const { stateReason } = await team.read(job.agentVersion.id, 'AgentVersion', 'stateReason')
  expect(stateReason).toBe(
    'On cases: There is no baseline: no earlier job ran the active versions with these metrics and items, and errored in under a fifth of its calls.',
  )
  for (const question of ['Should we roll bot back?', 'How did the last evaluation go?'])
    expect(textOf(await ask(team, question))).not.toMatch(/--|forge promote/)
})

test('flakiness is read from repeats, and never from an earlier version', async () => {
  const team = await workshop(forge)
  const verdict = async (question = 'Is bot flaky?') => (await ask(team, question)).verdict
  await team.job({ trials: 2 })
  expect(await verdict()).toEqual({ state: 'HEALTHY', headline: expect.stringMatching(/0 of 10 items .* 2 trials/) })
  await team.job({ label: '2' })
  expect((await verdict()).state).toBe('UNKNOWN')
  Object.assign(team.weather, { wrong: [1], down: [2] })
  await team.job({ label: '2' })
  expect(await verdict()).toEqual({
    state: 'ATTENTION',
    headline: expect.stringMatching(/v2 .* 2 of 10 items .* 1 call errored/),
  })
  expect((await verdict('Is bot v1 flaky?')).state).toBe('HEALTHY')
})

test("an agent's changes include its prompt's, and a named dataset narrows its jobs", async () => {
  const team = await workshop(forge)
  const headline = async (question) => (await ask(team, question)).verdict.headline
  await team.job({ on: 'easy-set', template: 'Please {{input}}' })
  await team.job({ on: 'hard-set', template: 'Please {{input}}' })
  expect(await headline('What changed in bot?')).toBe('bot has no version before v1.')
  const { promptVersion } = await team.job({ on: 'hard-set', template: 'Badly {{input}}' })
  await team.promote(promptVersion, 'Shorter')
  expect(await headline('What changed in bot?')).toContain('the prompt went from wording v1 to wording v2: “Shorter”')
  expect(await headline("What changed in bot's prompt?")).toMatch(/^From v1 to v2, wording changed/)
  expect(textOf(await ask(team, 'What changed in bot in the last 2 days?'))).toContain('wording: promoted v2')
  expect(await headline('Why did bot fail on easy-set?')).toBe('No job of bot on easy-set has failed.')

  for (const label of ['2', '3', '2']) await team.job({ on: 'easy-set', label, template: 'Badly {{input}}' })
  expect(await headline('What changed in bot v2?')).toContain('the prompt went from wording v1 to wording v2')
})

test('naming a baseline does not take the place of the reason for a promotion', async () => {
  const team = await workshop(forge)
  const promote = ({ id }, reason) => team.act('promoteEvaluation', id, `reason: "${reason}"`)
  await team.job({ template: 'Please {{input}}' })
  await promote(await team.job({ template: 'Kindly {{input}}' }), 'More polite')
  await promote(await team.job({ template: 'Kindly {{input}}', label: '2' }), 'Fewer workers')
  for (const question of ['Why was wording v2 promoted?', 'Why is wording the way it is?'])
    expect((await ask(team, question)).verdict.headline).toContain('“More polite”')
  expect((await ask(team, 'What do we know about wording?')).steps[0].text).toMatch(/^Promoted v2 .* “More polite”/)
})
