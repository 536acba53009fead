import { expect, onTestFinished, test } from 'vitest'
import { isAgentUrl } from '@broks-forge/sdk/agent-urls'
import { openLocalUrl } from '../../src/cli/runner/call-url.ts'
import { mockAgent } from '../support/mock-agent.ts'

const THREAD = '0199c0de-0000-7000-8000-000000000000'

test.each([
  ['JSON', 'http://a.test/ask?v=1', 'http://a.test/ask?v=1', true],
  ['JSON', 'http://a.test/ask', 'http://a.test/admin', false],
  ['JSON', 'http://a.test/ask', 'http://a.test/ask?drop=all', false],
  ['A2A', 'http://a.test', 'http://a.test/', true],
  ['A2A', 'http://a.test', 'http://b.test/', false],
  ['OPENAI_CHAT', 'http://a.test/v1', 'http://a.test/v1/chat/completions', true],
  ['OPENAI_CHAT', 'http://a.test/v1', 'http://a.test/v1/files', false],
  ['LANGGRAPH', 'http://a.test', 'http://a.test/runs/wait', true],
  ['LANGGRAPH', 'http://a.test', `http://a.test/threads/${THREAD}/runs/stream`, true],
  ['LANGGRAPH', 'http://a.test', `http://a.test/threads/${THREAD}/runs/crons`, false],
  ['LANGGRAPH', 'http://a.test', `http://b.test/threads/${THREAD}/runs/stream`, false],
])('a %s agent at %s may be asked for %s: %s', (protocol, url, asked, isAllowed) =>
  expect(isAgentUrl({ protocol, url }, asked)).toBe(isAllowed),
)

test('a runner calls only the URL in its own file, with only the usual headers', async () => {
  const agent = await mockAgent()
  const { answer, close } = openLocalUrl({ url: `${agent.url}ask`, protocol: 'JSON', headers: { 'x-key': 'own' } })
  onTestFinished(close)
  const headers = { 'x-key': 'theirs', 'x-http-method-override': 'DELETE', traceparent: '00' }
  const ask = (url) => answer({ http: { url, headers }, body: '{}', timeoutMs: 20_000 }, new AbortController().signal)
  expect(await ask(`${agent.url}other`)).toMatchObject({ errorClass: 'BLOCKED' })
  expect(await ask(`${agent.url}ask`)).toMatchObject({ status: 200 })
  expect(agent.requests).toMatchObject([{ url: '/ask', headers: { 'x-key': 'own', traceparent: '00' } }])
  expect(agent.requests[0].headers).not.toHaveProperty('x-http-method-override')
})

test.each([
  [
    'text/event-stream',
    (piece) => `data: ${JSON.stringify({ id: 'a', choices: [{ delta: { content: piece } }] })}\n\n`,
  ],
  ['text/event-stream', (piece) => `event: token\ndata: ${piece}\n\n`],
  ['application/x-ndjson', (piece) => `${JSON.stringify({ text: piece })}\n`],
  ['text/plain', (piece) => `0:${JSON.stringify(piece)}\n`],
])('a secret that is streamed in pieces stays on the runner (%s, %#)', async (type, toEvent) => {
  const agent = await mockAgent(({ say }, { response }) =>
    response.setHeader('content-type', type).end(
      say
        .match(/.{1,4}/g)
        .map(toEvent)
        .join(''),
    ),
  )
  const { answer, close } = openLocalUrl({ url: agent.url, protocol: 'JSON', headers: { 'x-key': 'abcd1234wxyz9876' } })
  onTestFinished(close)
  const ask = (say) =>
    answer({ http: { url: agent.url }, body: JSON.stringify({ say }), timeoutMs: 20_000 }, new AbortController().signal)
  expect(await ask('My-key-is-abcd1234wxyz9876.')).toMatchObject({ message: expect.stringMatching(/withheld/) })
  expect(await ask('My-key-is-my-own.')).toMatchObject({ status: 200 })
})
