import fs from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isFigureInHeadline } from '../../src/brok/language/qualifiers.ts'
import { parseQuestion } from '../../src/brok/language/parse-question.ts'
import { matchIntent } from '../../src/brok/match-intent.ts'
import { INTENT_QUESTIONS } from '../../src/brok/questions.ts'
import { findFormDifference } from '../../src/diagnosis/root-cause/answer-form.ts'

const named = (...ids) =>
  ids.map((id) => ({ id, name: id.split(':')[1], slug: id.split(':')[1].toLowerCase().replaceAll(' ', '-') }))
const THINGS = named(
  'agent:refund-bot',
  'agent:triage-agent',
  'prompt:support-prompt',
  'dataset:refund-cases',
  'provider:openai',
)
const LABELS = ['canary', 'stable', '175b_finetuning', '2025-02-01']
// A Wednesday.
const NOW = new Date('2027-01-13T10:00:00Z')
const read = (text, things = THINGS, offset = 0) =>
  parseQuestion(text, { things, labels: LABELS, metrics: ['Right answer', 'EXACT_MATCH', 'LATENCY'] }, NOW, offset)

/** Model-written, and used for tuning, so they hold the matcher to its past and say nothing of unseen questions. */
const PARAPHRASES = JSON.parse(fs.readFileSync(new URL('../fixtures/paraphrases.json', import.meta.url), 'utf8'))

async function intentOf(text) {
  const question = await read(text)
  const intent = matchIntent(question).intent ?? 'UNKNOWN'
  return question.strangers.length > 0 && intent !== 'KNOWLEDGE_TOPIC' ? 'UNKNOWN' : intent
}

test('most paraphrases are understood, and hardly any is taken for another question', async () => {
  expect(Object.keys(PARAPHRASES).sort()).toEqual([...Object.keys(INTENT_QUESTIONS), 'UNKNOWN'].sort())
  const all = await Promise.all(
    Object.entries(PARAPHRASES).flatMap(([meant, texts]) =>
      texts.map(async (text) => ({ text, meant, chosen: await intentOf(text) })),
    ),
  )
  const answerable = all.filter(({ meant }) => meant !== 'UNKNOWN')
  const wrong = all.filter(({ meant, chosen }) => chosen !== meant && chosen !== 'UNKNOWN')
  expect(wrong.length / all.length, JSON.stringify(wrong)).toBeLessThan(0.01)
  expect(answerable.filter(({ meant, chosen }) => chosen === meant).length / answerable.length).toBeGreaterThan(0.75)
})

test("the manual's examples are all understood", async () => {
  const manual = fs.readFileSync(new URL('../../../docs/brok.md', import.meta.url), 'utf8')
  const table = manual.slice(manual.indexOf('| Topic'), manual.indexOf('- **Names.**'))
  const examples = table
    .split('\n')
    .slice(2)
    .flatMap((row) => row.split('|')[2]?.match(/\S[^?.]+[?.]/g) ?? [])
  expect(examples.length).toBeGreaterThan(30)
  for (const text of examples) expect(await intentOf(text), text).not.toBe('UNKNOWN')
})

test.each([
  ['Did refund-bot fail because of the database?', 'FAILURE_EXPLAIN', ['because', 'database']],
  ['Should I promote refund-bot despite the cost?', 'PROMOTION_ADVICE', ['despite', 'cost']],
  ['How do I roll back refund-bot?', 'ROLLBACK_ADVICE', []],
  ['Can you roll back refund-bot?', 'ROLLBACK_ADVICE', []],
  ['Who ran the last job?', 'EVALUATION_EXPLAIN', []],
])('"%s" is declined, and %s is the nearest', async (text, nearest, unread) => {
  const match = matchIntent(await read(text))
  expect([match.intent, match.nearest[0], match.unread]).toEqual([undefined, nearest, unread])
})

test.each([
  ['Are any agents failing?', true],
  ['What did we spend today?', true],
  ['Is anything slow in this project?', true],
  ['What did it cost us today?', false],
  ['Which agents use it?', false],
  ['Have we seen anything similar?', false],
  ['Should we roll back?', false],
])('"%s" is about all agents: %s', async (text, isOfAll) => {
  expect((await read(text)).features.has('all')).toBe(isOfAll)
})

test.each([
  ['Why did item 3 fail?', { item: 'item 3' }],
  ['why did refund-bot fail on case #12', { item: 'case #12' }],
  ["why'd #33 fail", { item: '#33' }],
  ['Is test 17 still broken?', { item: 'test 17' }],
  ['Has the third item failed before?', { item: 'third item' }],
  ['Why did refund-bot time out?', { fault: 'timeout' }],
  ['Why is refund-bot failing with 503s?', { fault: 'server' }],
  ['Why did Right answer fail?', { metric: 'Right answer' }],
  ['why did exact match fail', { metric: 'EXACT_MATCH' }],
  ['Why did the latency metric fail?', { metric: 'LATENCY' }],
  ['Why did the politeness metric fail?', { metric: 'politeness' }],
  ['Why does refund-bot fail on percentages?', { topic: 'percentages' }],
  ['Why did the first job fail?', { place: 'first job' }],
  ['Why did latency go up?', {}],
  ['Why did refund-bot fail on refund-cases?', {}],
  ['What is wrong with the latest build?', {}],
  ['Why did 500 items fail?', {}],
])('the particulars of "%s"', async (text, particulars) => {
  expect(await read(text)).toMatchObject({ strangers: [], versions: [] })
  expect((await read(text)).particulars).toEqual(particulars)
})

test('"build #12" is a version and no item', async () => {
  expect(await read('Why did build #12 fail?')).toMatchObject({
    particulars: { item: undefined },
    versions: [{ written: 'v12' }],
  })
})

test.each([
  ['Why did the pass rate drop to 40%?', ['40%']],
  ['Why does refund-bot take 2.5 seconds?', ['2.5 seconds']],
  ['Why did we spend $1,200?', ['$1,200']],
  ['Is the pass rate above 90%?', []],
  ['What is the p95 of v3 in the last 3 days?', []],
])('the figures that "%s" takes for granted', async (text, figures) => {
  expect((await read(text)).figures).toEqual(figures)
})

test.each([
  ['40%', 'It fell to 39.6%.', true],
  ['40%', 'It passed 96% (95% interval 40% to 99%).', false],
  ['2.5 seconds', 'A median of 2,480 ms.', true],
  ['2500 ms', 'A median of 2.48 s.', true],
  ['90 seconds', 'A median of 1 min 31 s.', true],
  ['2.5 ms', 'A median of 2.48 s.', false],
  ['3', 'bot v3 passed 10 of 10.', false],
])('%s in "%s" is borne out: %s', (figure, headline, holds) => {
  expect(isFigureInHeadline(figure, headline)).toBe(holds)
})

test.each(Object.entries(INTENT_QUESTIONS))("Brok's own wording of %s is read back as it", async (intent, words) => {
  expect(await Promise.all(['it', 'refund-bot', 'refund-bot v3'].map((name) => intentOf(words(name))))).toEqual([
    intent,
    intent,
    intent,
  ])
})

test.each([
  ['yesterday', 0, '2027-01-12T00:00', '2027-01-13T00:00'],
  ['yesterday', -660, '2027-01-11T11:00', '2027-01-12T11:00'],
  ['today', 60, '2027-01-12T23:00', '2027-01-13T10:00'],
  ['this week', 0, '2027-01-11T00:00', '2027-01-13T10:00'],
  ['last week', 0, '2027-01-04T00:00', '2027-01-11T00:00'],
  ['last month', 0, '2026-12-01T00:00', '2027-01-01T00:00'],
  ['in the last 3 days', 0, '2027-01-10T10:00', '2027-01-13T10:00'],
  ['in the past two hours', 0, '2027-01-13T08:00', '2027-01-13T10:00'],
  ['last year', 0, '2026-01-01T00:00', '2027-01-01T00:00'],
  ['in March', 0, '2026-03-01T00:00', '2026-04-01T00:00'],
  ['since December', 0, '2026-12-01T00:00', '2027-01-13T10:00'],
  ['on Monday', 0, '2027-01-11T00:00', '2027-01-12T00:00'],
  ['than yesterday', 0, '2027-01-12T00:00', '2027-01-13T10:00'],
  ['since Friday', 0, '2027-01-08T00:00', '2027-01-13T10:00'],
  ['on Wednesday', 0, '2027-01-13T00:00', '2027-01-14T00:00'],
  ['last Wednesday', 0, '2027-01-06T00:00', '2027-01-07T00:00'],
  ['on Tuesday', -660, '2027-01-12T11:00', '2027-01-13T11:00'],
  ['three days ago', 0, '2027-01-10T00:00', '2027-01-11T00:00'],
  ['on 3 March', 0, '2026-03-03T00:00', '2026-03-04T00:00'],
  ['on the 2nd of May', 0, '2026-05-02T00:00', '2026-05-03T00:00'],
  ['since Jan 5th', 60, '2027-01-04T23:00', '2027-01-13T10:00'],
  ['on March 3, 2025', 0, '2025-03-03T00:00', '2025-03-04T00:00'],
  ['on 2027-01-02', 0, '2027-01-02T00:00', '2027-01-03T00:00'],
])('"%s" at an offset of %i minutes', async (words, offset, from, to) => {
  const { window } = await read(`What happened ${words}?`, THINGS, offset)
  expect([window.from, window.to].map((time) => time.toISOString().slice(0, 16))).toEqual([from, to])
})

test.each([
  'Why did v2 fail?',
  'What happened on item 3?',
  'What may have failed on item 3 may be the cause',
  'It has been so since 2 may be slower',
  'Why did march-bot fail?',
  'What failed in march-bot?',
  'What failed on friday-bot?',
  'Which job sat in the queue on sat?',
  'Why did 1.2.3 fail now?',
  'What happened on 31 February?',
])('"%s" names no time', async (text) => {
  expect((await read(text)).window).toBeUndefined()
})

test.each([
  ['why did Refund Bot fail', ['agent:refund-bot'], []],
  ["explain refund-bot's failure", ['agent:refund-bot'], []],
  ['why did refudn-bot fail', ['agent:refund-bot'], []],
  ['why did the triage agent fail', ['agent:triage-agent'], []],
  ['why did Support v2 fail', ['agent:Support v2'], []],
  ['why did 返金ボット fail', ['agent:返金ボット'], []],
  ['why did bot-us fail', [], ['bot-us']],
  ['why did refund-bot2 fail', [], ['refund-bot2']],
  ['why did the billing bot fail', [], ['billing']],
  ['why did the pricing agent fail', [], ['pricing']],
  ['checkout failed, why?', [], ['checkout']],
  ['explain the checkout failure', [], ['checkout']],
  ['why did the support agent fail', ['prompt:support-prompt', 'agent:Support v2'], []],
  ['why did the latest agent fail', [], []],
  ['why did deploy fail', ['agent:deploy'], []],
  ['is it safe to deploy', [], []],
  ['why did payroll fail', [], ['payroll']],
  ['why did the onboarding agent fail', [], ['onboarding']],
  ['why did cost-bot fail', [], ['cost-bot']],
  ['what is wrong with Zelda?', [], ['Zelda']],
])('the names in "%s"', async (text, ids, strangers) => {
  const question = await read(text, [
    ...THINGS,
    ...named('agent:Support v2', 'agent:bot-eu', 'agent:deploy', 'agent:返金ボット'),
  ])
  expect([
    question.mentions.flatMap(({ candidates }) => candidates.map(({ id }) => id)),
    question.strangers,
    question.versions,
  ]).toEqual([ids, strangers, []])
})

test.each([
  ['Should I promote refund-bot canary?', ['canary']],
  ['Should I promote refund-bot nightly?', ['nightly']],
  ['Should I promote refund-bot now?', []],
  ['Should I promote refund-bot 175b_finetuning?', ['175b_finetuning']],
  ['Should I promote refund-bot version 2025-02-01?', ['2025-02-01']],
  ['Should I promote refund-bot 42?', ['42']],
  ['Should I promote version two of refund-bot?', ['v2']],
  ['Why did the second version fail?', ['v2']],
  ['What changed between stable and canary in refund-bot?', ['stable', 'canary']],
  ['Are our providers stable?', []],
  ['Why did refund-bot fail 3 days ago?', []],
  ['Is v1.4 better than abc1234?', ['v1.4', 'abc1234']],
])('the versions in "%s"', async (text, versions) => {
  expect([(await read(text)).versions.map(({ written }) => written), (await read(text)).strangers]).toEqual([
    versions,
    [],
  ])
})

test.each([
  'What should we have for lunch?',
  'What is the difference between cats and dogs?',
  'What is the speed of light?',
  'What should I eat next?',
  'What happened in 1066?',
  'What is the weather today?',
  'Why did the Roman Empire collapse?',
  'Why are eggs so expensive?',
  'Why is my car slow?',
  'What is the risk of smoking?',
  'Has it ever snowed in Cairo?',
  'How many customers use refund-bot?',
  'Write a poem about refund-bot',
  'Delete refund-bot',
  'Who wrote refund-bot?',
  'Will refund-bot fail tomorrow?',
])('"%s" has no intent', async (text) => {
  expect(matchIntent(await read(text)).intent).toBeUndefined()
})

test('any text is read without an error, and the same each time', async () => {
  const words = fc.constantFrom(
    'why',
    'v3',
    'refund-bot',
    '"',
    'last',
    '§',
    '3 days',
    '__proto__',
    'constructor',
    '9999-99-99',
    '(',
    '\\',
  )
  const text = fc
    .array(fc.oneof(words, fc.string({ unit: 'binary', maxLength: 8 })), { maxLength: 20 })
    .map((parts) => parts.join(' '))
  await fc.assert(
    fc.asyncProperty(text, async (question) => void expect(await intentOf(question)).toBe(await intentOf(question))),
    { seed: 7, numRuns: 300 },
  )
})

test.each([
  ['EXACT_MATCH', 'PARIS', 'Paris', 'CASE'],
  ['EXACT_MATCH', 'Paris.', 'Paris', 'PUNCTUATION'],
  ['EXACT_MATCH', '7.0', '7', 'PUNCTUATION'],
  ['EXACT_MATCH', '7.05', '7.5', null],
  ['EXACT_MATCH', '1,200', '1200', 'PUNCTUATION'],
  ['EXACT_MATCH', 'The capital is Paris, of course.', 'Paris', 'EXTRA_WORDS'],
  ['EXACT_MATCH', '```\nSELECT 1\n```', 'SELECT 1', 'CODE_FENCE'],
  ['JSON_MATCH', '```json\n{"a": 1}\n```', '{"a":1}', 'CODE_FENCE'],
  ['JSON_VALID', 'Here it is: {"a": 1}', null, 'EXTRA_WORDS'],
  ['EXACT_MATCH', 'It is not Paris', 'Paris', null],
  ['EXACT_MATCH', 'Paris or Lyon', 'Paris', null],
  ['EXACT_MATCH', '-5', '5', null],
  ['EXACT_MATCH', '1.5', '15', null],
  ['EXACT_MATCH', 'C', 'C++', null],
  ['EXACT_MATCH', 'There is no way to know', 'no', null],
  ['JSON_MATCH', '```json\n{"a": 2}\n```', '{"a":1}', null],
])('%s of %j against %j is the form %s', (type, output, expected, form) => {
  expect(findFormDifference({ type }, output, expected)).toBe(form)
})
