import { stringifyJson } from '@broks-forge/sdk/json'
import { addAuthHeader } from '@broks-forge/sdk/schema/auth'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { asConversation, contentText } from '../../src/agents/protocols/chat-messages.ts'
import { langGraphUrls, openAiUrls } from '@broks-forge/sdk/agent-urls'
import { judgeProbeReply } from '../../src/agents/health/health-verdict.ts'
import { createProtocol } from '../../src/agents/protocols/protocols.ts'

const seeded = { seed: 1, numRuns: 300 }
const anyText = fc.string({ unit: 'grapheme' })
const cuts = fc.array(fc.nat(2000), { maxLength: 12 })

function cut(whole, places) {
  const ends = [...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length]
  return ends.map((end, index) => whole.slice(ends[index - 1] ?? 0, end))
}

function answerTo(settings, type, text, places) {
  const chunks = cut(Buffer.from(text), places).map((bytes, atMs) => ({ bytes, atMs }))
  const send = async () => ({ status: 200, headers: { 'content-type': type }, chunks, latencyMs: 1 })
  return createProtocol({ url: 'http://agent.test/', ...settings }).ask({
    lookUp: () => 'Hi',
    messages: () => [{ role: 'user', content: 'Hi' }],
    newMessages: () => [{ role: 'user', content: 'Hi' }],
    send,
  })
}

const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')

test('a streamed completion reads the same however its text, tool calls and bytes are cut', () =>
  fc.assert(
    fc.asyncProperty(
      anyText,
      fc.array(anyText, { minLength: 1, maxLength: 3 }),
      cuts,
      cuts,
      async (text, queries, pieces, bytes) => {
        const parts = queries.map((q) => cut(JSON.stringify({ q }), pieces))
        const deltas = [
          ...cut(text, pieces).map((content) => ({ content })),
          ...queries.map((_, index) => ({
            tool_calls: [{ index, id: `c${index}`, function: { name: `tool${index}` } }],
          })),
          ...parts[0].flatMap((_, at) =>
            parts.map((all, index) => ({ tool_calls: [{ index, function: { arguments: all[at] } }] })),
          ),
        ]
        const body = `${sse(deltas.map((delta) => ({ choices: [{ index: 0, delta }] })))}data: [DONE]\n\n`
        for (const protocol of ['OPENAI_CHAT', 'JSON']) {
          expect(await answerTo({ protocol, model: 'm' }, 'text/event-stream', body, bytes)).toMatchObject({
            output: text,
            toolCalls: queries.map((q, index) => ({ name: `tool${index}`, arguments: { q } })),
          })
        }
      },
    ),
    seeded,
  ))

test('the streams of n8n, Dify and Flowise give their pieces once, with or without an output path', () =>
  fc.assert(
    fc.asyncProperty(fc.array(anyText.filter(Boolean), { minLength: 1 }), cuts, async (pieces, bytes) => {
      const whole = pieces.join('')
      const n8n = [{ type: 'begin' }, ...pieces.map((content) => ({ type: 'item', content })), { type: 'end' }]
      const dify = [
        ...pieces.map((answer) => ({ event: 'agent_message', answer })),
        { event: 'message', answer: whole },
        { event: 'message_end' },
      ]
      const flowise = [
        { event: 'start', data: pieces[0] },
        ...pieces.map((data) => ({ event: 'token', data })),
        { event: 'end', data: '[DONE]' },
      ]
      for (const [path, type, body] of [
        ['content', 'application/json', n8n.map((line) => JSON.stringify(line)).join('\n')],
        ['answer', 'text/event-stream', sse(dify)],
        ['data', 'text/event-stream', sse(flowise)],
      ]) {
        for (const output of [undefined, path])
          expect((await answerTo({ protocol: 'JSON', output }, type, body, bytes)).output).toBe(whole)
      }
    }),
    seeded,
  ))

const ORDER = { order: 'LONG' }
const refunds = { tool_calls: [{ function: { name: 'refund', arguments: ORDER } }] }

test.each([
  ['OPENAI_CHAT', 'application/json', JSON.stringify({ choices: [{ message: refunds }] })],
  ['OPENAI_CHAT', 'text/event-stream', sse([{ choices: [{ index: 0, delta: refunds, finish_reason: 'stop' }] }])],
  ['JSON', 'text/event-stream', sse([{ choices: [{ delta: refunds, finish_reason: 'stop' }] }])],
  [
    'JSON',
    'text/event-stream',
    sse([{ event: 'agent_thought', tool: 'refund', tool_input: JSON.stringify(ORDER) }, { event: 'message_end' }]),
  ],
  [
    'JSON',
    'text/event-stream',
    sse([
      { event: 'token', data: 'Done' },
      { event: 'usedTools', data: [{ tool: 'refund', toolInput: ORDER }] },
      { event: 'end' },
    ]),
  ],
])('%s keeps a long integer in the arguments of %s %s', async (protocol, type, text) => {
  const reply = text.replace(/\\?"LONG\\?"/, '9007199254740993')
  const { toolCalls } = await answerTo({ protocol, model: 'm' }, type, reply, [])
  expect(stringifyJson(toolCalls)).toBe('[{"name":"refund","arguments":{"order":9007199254740993}}]')
})

test('a block of reasoning is no part of a message', () => {
  expect(
    contentText([
      { type: 'reasoning', text: 'maybe 5' },
      { type: 'text', text: '4' },
    ]),
  ).toBe('4')
})

test('a basic login decodes to what was given', () =>
  fc.assert(
    fc.property(anyText, (password) => {
      const { Authorization } = addAuthHeader({ Authorization: null }, { username: 'ada', password })
      expect(Buffer.from(Authorization.replace('Basic ', ''), 'base64').toString()).toBe(`ada:${password}`)
    }),
    seeded,
  ))

test.each(['[]', '[1]', '[{"name":"a"}]', '[{"role":"user"', 'Hi'])('%s is not a conversation', (text) => {
  expect(asConversation(text)).toBeUndefined()
})

test.each([
  ['/v1beta/openai/', '/v1beta/openai/chat/completions'],
  ['/openai/deployments/d?api-version=1', '/openai/deployments/d/chat/completions?api-version=1'],
  ['/chat/completions', '/chat/completions'],
  ['/my/route/', '/my/route/'],
])('OPENAI_CHAT at %s posts to %s', (given, used) => {
  expect(openAiUrls(`http://agent.test${given}`).chat.href).toBe(`http://agent.test${used}`)
})

test('a LangGraph server may sit under a prefix', () => {
  const { run, ok } = langGraphUrls('http://agent.test/graph/threads/7/runs/stream')
  expect([run('wait').pathname, ok.pathname]).toEqual(['/graph/threads/7/runs/wait', '/graph/ok'])
})

test('a slow reply is degraded, and only a guess goes without a verdict', () => {
  expect(judgeProbeReply('exact', { status: 200, body: '', latencyMs: 3001 }).state).toBe('DEGRADED')
  for (let status = 200; status < 600; status++) {
    for (const kind of ['exact', 'endpoint'])
      expect(judgeProbeReply(kind, { status, body: '', latencyMs: 1 })).not.toBeNull()
  }
})
