// Every metric, in every reply format, against every shape of expected value. The metrics and formats are the product's
// own lists, so a new one is in this test at once, and fails it until it can be planted and written.
import { metricSchema, readsLists } from '@broks-forge/sdk/schema/metric'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { REPLY_FORMATS } from '../../src/agents/replies/formats.ts'
import { createMetricSelector } from '../../src/metrics/applied-metrics.ts'
import { createGrader } from '../../src/metrics/grade.ts'
import { UnreadableReply } from '../../src/platform/network/send.ts'
import { readWritten, REMARK, USED, WRITERS } from '../support/reply-formats.ts'
import { metricOf, sampleOf } from '../support/samples.ts'

const WAYS = REPLY_FORMATS.flatMap(({ name, readDocument, readStream }) =>
  [readDocument && 'whole', readStream && 'stream'].filter(Boolean).map((kind) => ({ name, kind })),
)

const WORDS = ['Paris', 'Zürich', '北京', 'Oslo "old"', 'Lima\\Peru']
const three = (values) => fc.shuffledSubarray(values, { minLength: 3, maxLength: 3 })

/** Three values that differ: the right one, another acceptable one and a wrong one. */
const seeds = fc.record({
  words: three(WORDS),
  numbers: three(['7/2', '1/2', '2', '-2', '3\\sqrt{2}', '1,250.5', '10:30', '30']),
  letters: three([...'ABCD']),
  amount: fc.nat(1000),
})

const onText = ([expected, other, wrong], options = {}, say = (text) => text) => ({
  options,
  expected,
  other,
  right: { text: say(expected) },
  wrong: { text: say(wrong) },
})
const refund = (amount) => ({ name: 'refund', arguments: { amount } })
const judged = ({ words }) => [onText(words, { provider: 'p' })]
/** The wrong agent gives the same reply, under a limit that it breaks. */
const ceiling = (needs, within, broken) => () => [
  { needs, options: { threshold: within }, wrongOptions: { threshold: broken }, right: {}, wrong: {} },
]

/** For each metric, ways to ask for something, each with an agent that does it and one that does not. */
const PLANTS = {
  EXACT_MATCH: ({ words }) => [onText(words)],
  CONTAINS: ({ words }) => [
    onText(words, {}, (word) => `It is ${word}.`),
    { ...onText(words, { negate: true }), right: { text: words[2] }, wrong: { text: `You ${words[0]}` } },
  ],
  REGEX_MATCH: () => [
    onText(['42', '', 'none'], { pattern: '^\\d+$' }),
    onText(['none', '', '42'], { pattern: '\\d', negate: true }),
  ],
  NUMERIC_MATCH: ({ numbers }) => [onText(numbers, {}, (number) => `After 2 steps it is ${number}.`)],
  CHOICE_MATCH: ({ letters }) => [onText(letters, {}, (letter) => `The answer is (${letter}).`)],
  JSON_VALID: () => [onText(['{"a":1}', '', '{"b":1}'], { schema: { required: ['a'] } })],
  JSON_MATCH: ({ words }) => [onText([words, '', words.slice(0, 1)].map((value) => JSON.stringify(value)))],
  TOKEN_F1: ({ words }) => [onText(words), onText(['3.14', '-1', '14.3'])],
  NON_EMPTY: ({ words }) => [{ ...onText(words), wrong: { text: ' ', call: undefined } }],
  LENGTH: () => [onText(['short', '', 'far too long'], { max: 5 })],
  LATENCY: ceiling(undefined, 100, 99),
  COST: ceiling('cost', 1, 0),
  TOKEN_COUNT: ceiling('usage', 130, 129),
  TOOL_CALL_MATCH: ({ amount }) => [
    { needs: 'tools', options: { tools: [] }, right: { call: undefined }, wrong: { call: refund(amount) } },
    {
      needs: 'tools',
      options: { tools: [refund(amount)] },
      right: { call: refund(amount) },
      wrong: { call: refund(amount + 1) },
    },
    {
      needs: 'tools',
      options: { tools: [refund(amount)], mode: 'EXACT', argumentMatch: 'EXACT' },
      right: { call: refund(amount) },
      wrong: { call: { name: 'refund', arguments: { amount, twice: true } } },
    },
    ...[{ forbidden: ['refund'] }, { maxCalls: 0 }, { before: [['find_order', 'refund']] }].map((options) => ({
      needs: 'tools',
      options,
      right: { call: undefined },
      wrong: { call: refund(amount) },
    })),
  ],
  // No format has documents of its own, so a reply without the agent's `extract` is never scored.
  RETRIEVAL: ({ words }) => [{ ...onText(words, { column: 'expected' }), needs: 'documents' }],
  SEMANTIC_SIMILARITY: judged,
  LLM_JUDGE: judged,
  HALLUCINATION_DETECTION: judged,
  CITATION_VERIFICATION: judged,
  CUSTOM: ({ words }) => [onText(words, { url: 'http://scorer.test' })],
  CODE: ({ words }) => [onText(words, { codeHash: 'a'.repeat(64) })],
}

/** As a dataset or the metric may give what is acceptable. Every metric that reads lists takes them all. */
const SHAPES = [
  (expected) => ({ expected }),
  (expected, other) => ({ expected: [other, expected] }),
  (expected, other) => ({ expected: JSON.stringify([other, expected]) }),
  (expected, other) => ({ expected: { text: [other, expected], answer_start: [0, 0] } }),
  (expected, other) => ({ value: [other, expected] }),
]

/** A judge, an embedding model and a scorer that each know the right answer, and see only what Forge sends them. */
const knowing = (right) => ({
  post: async (_endpoint, { output }) => JSON.stringify({ score: Number(output === right) }),
  callCode: async (_label, { transcript }) => ({ json: String(transcript.output === right) }),
  lendSlot: (waiting) => waiting,
  models: () => ({
    generate: async ({ messages }) => ({
      text: JSON.stringify({
        score: Number(/<answer-\w+>\n([^]*)\n<\/answer/.exec(messages[1].content)?.[1] === right),
      }),
    }),
    embed: async ({ texts }) => ({ vectors: texts.map((text) => WORDS.map((word) => Number(word === text))) }),
  }),
})

function createGrading(metric) {
  const profile = { metrics: [metric] }
  return { select: createMetricSelector(profile, { columns: [] }), grader: createGrader(profile) }
}

async function outcomeOf(written, { select, grader }, expected, right) {
  let answer
  try {
    answer = readWritten(written)
  } catch (error) {
    if (error instanceof UnreadableReply) return 'ERRORED'
    throw error
  }
  const sample = { ...sampleOf(answer, { expected }), ...knowing(right) }
  return (await grader(sample, undefined, select?.(sample.item, sample.lookUp))).outcome
}

/** A stream that stops before any of its closing events, and a whole reply that stops part of the way. */
function cutOff({ pieces, closers = 1, ...written }, kind, share) {
  const whole = kind === 'whole' ? pieces[0] : pieces.slice(0, -closers).join('')
  const kept =
    kind === 'stream' && share > 0.5
      ? pieces.slice(0, Math.ceil((pieces.length - closers) * share)).join('')
      : whole.slice(0, Math.ceil((whole.length - 1) * share))
  return { ...written, pieces: [kept] }
}

test.each(WAYS)('$name, $kind, yields the text, the calls and the usage', async ({ name, kind }) => {
  const turn = { thinking: 'Lyon?', text: 'It is Paris', call: refund('twenty') }
  const { lacks = [], readAs = name, ...written } = await WRITERS[name][kind](turn)
  expect(readWritten(written)).toMatchObject({
    format: readAs,
    output: turn.text,
    reasoning: turn.thinking,
    toolCalls: lacks.includes('tools') ? null : [turn.call],
    ...(lacks.includes('usage') ? { inputTokens: null } : USED),
  })
})

test.each(metricSchema.options.map(({ shape }) => shape.type.value))(
  '%s passes a right agent alike in every format, and never one that is wrong, cut off or unreadable',
  (type) =>
    fc.assert(
      fc.asyncProperty(
        seeds,
        fc.nat(),
        fc.boolean(),
        fc.double({ min: 0.01, max: 1, noNaN: true }),
        async (seed, pick, looksUp, share) => {
          const plants = PLANTS[type](seed)
          const plant = plants[pick % plants.length]
          const shape = readsLists(type) ? SHAPES[pick % SHAPES.length] : SHAPES[0]
          const { expected, ...written } = shape(plant.expected, plant.other)
          const [usual, forWrong] = [plant.options, plant.wrongOptions ?? plant.options].map((options) =>
            createGrading(metricOf(type, { ...options, ...written })),
          )
          // Each agent thinks of what the other says, so reasoning that got graded would turn both results.
          const turnOf = (own, other) => ({
            thinking: `${other.text ?? REMARK}?`,
            text: 'Done',
            call: looksUp ? refund('a look') : undefined,
            ...own,
          })

          for (const { name, kind } of WAYS) {
            const right = await WRITERS[name][kind](turnOf(plant.right, plant.wrong))
            const wrong = await WRITERS[name][kind](turnOf(plant.wrong, plant.right))
            const isUnseen = ['cost', 'documents'].includes(plant.needs) || right.lacks?.includes(plant.needs)
            const grade = (reply, grading = usual) => outcomeOf(reply, grading, expected, plant.right.text)
            const failed = {
              type: 'application/json',
              pieces: [JSON.stringify({ success: false, message: plant.right.text })],
            }
            const strange = {
              type: 'application/json',
              pieces: [JSON.stringify({ content: [{ type: 'card', text: plant.right.text }] })],
            }
            expect({
              way: `${name} ${kind}`,
              right: await grade(right),
              wrong: await grade(wrong, forWrong),
              others: [await grade(cutOff(right, kind, share)), await grade(failed), await grade(strange)],
            }).toEqual({
              way: `${name} ${kind}`,
              right: isUnseen ? 'UNSCORED' : 'PASSED',
              wrong: isUnseen ? 'UNSCORED' : 'FAILED',
              others: ['ERRORED', 'ERRORED', 'ERRORED'],
            })
          }
        },
      ),
      { numRuns: 8 },
    ),
)

test.each(WAYS.filter(({ kind }) => kind === 'stream'))('$name is unreadable wherever it is cut', async ({ name }) => {
  const {
    pieces,
    closers = 1,
    ...written
  } = await WRITERS[name].stream({ thinking: 'Lyon?', text: 'It is Paris', call: refund(1) })
  const bytes = pieces.slice(0, -closers).join('')
  const isRead = (length) => {
    try {
      return readWritten({ ...written, pieces: [bytes.slice(0, length)] }) !== null
    } catch {
      return false
    }
  }
  expect(
    Array.from(bytes, (_, index) => index + 1)
      .filter(isRead)
      .map((length) => bytes.slice(0, length)),
  ).toEqual([])
})
