import { generateKeyPairSync, createHash, createHmac } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { text } from 'node:stream/consumers'
import { stringifyJson } from '@broks-forge/sdk/json'
import { PROVIDER_TYPES } from '@broks-forge/sdk/schema/provider'
import { jwtVerify } from 'jose'
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { CallFailed, UnreadableReply, withSingleCalls } from '../../src/platform/network/send.ts'
import { createModelClient } from '../../src/providers/calls/client.ts'
import { findDroppedParameters } from '../../src/providers/calls/dropped-parameters.ts'
import { canEmbed } from '../../src/providers/pin.ts'
import { resolveProviderPin } from '../../src/providers/resolve-settings.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { completion, embeddings, fail, refuse, responsesMessage, responsesReply } from '../support/mock-provider.ts'

const KEY = 'key-of-the-provider-0001'
const PRICES = { input: 10, output: 100, cachedInput: 1 }
const QUESTION = {
  model: 'm',
  messages: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hi' },
  ],
}
const pictured = (url, detail = undefined) => ({
  model: 'm',
  messages: [{ role: 'user', content: [{ type: 'image_url', image_url: { url, detail } }] }],
})
const SCHEMA = { type: 'object', properties: { verdictField: { type: 'number' } }, required: ['verdictField'] }

// Every reply counts 1,000 tokens in, 800 of them cached, and 50 out, each in its own API's way.
const openAi = {
  path: '/v1',
  auth: { authorization: `Bearer ${KEY}` },
  chatPath: '/v1/chat/completions',
  keys: ['model', 'messages'],
  limit: (body) => body.max_tokens,
  reply: (cut) =>
    completion('Hello', {
      finish: cut ? 'length' : 'stop',
      usage: {
        prompt_tokens: 1000,
        completion_tokens: 50,
        total_tokens: 1050,
        prompt_tokens_details: { cached_tokens: 800 },
        prompt_cache_hit_tokens: 800,
      },
    }),
  embed: (body) => embeddings(body.input.map((each) => [each.length, 1])),
  pages: { '/v1/models': { data: [{ id: 'b' }, { id: 'a' }] } },
}

const gemini = {
  path: '/v1beta',
  auth: { 'x-goog-api-key': KEY },
  chatPath: '/v1beta/models/m:generateContent',
  keys: ['generationConfig', 'contents', 'systemInstruction'],
  limit: (body) => body.generationConfig.maxOutputTokens,
  takesSchema: true,
  reply: (cut) => ({
    candidates: [{ content: { role: 'model', parts: [{ text: 'Hello' }] }, finishReason: cut ? 'MAX_TOKENS' : 'STOP' }],
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 800,
      candidatesTokenCount: 20,
      thoughtsTokenCount: 30,
    },
  }),
  embed: (body) => ({
    embeddings: body.requests.map(({ content }) => ({ values: [content.parts[0].text.length, 1] })),
  }),
  pages: {
    '/v1beta/models?pageSize=1000': { models: [{ name: 'models/b' }], nextPageToken: 'n' },
    '/v1beta/models?pageSize=1000&pageToken=n': { models: [{ name: 'models/a' }] },
  },
}

const APIS = {
  OPENAI: { ...openAi, takesSchema: true },
  AZURE_OPENAI: {
    ...openAi,
    takesSchema: true,
    path: '',
    auth: { 'api-key': KEY },
    chatPath: '/openai/v1/chat/completions',
    limit: (body) => body.max_completion_tokens,
    pages: { '/openai/v1/models': openAi.pages['/v1/models'] },
  },
  MISTRAL: { ...openAi, takesSchema: true },
  GROQ: openAi,
  OPENROUTER: openAi,
  DEEPSEEK: openAi,
  HUGGINGFACE: openAi,
  META_LLAMA: openAi,
  CUSTOM: openAi,
  ANTHROPIC: {
    path: '/v1',
    auth: { 'x-api-key': KEY, 'anthropic-version': '2023-06-01' },
    chatPath: '/v1/messages',
    // The API requires max_tokens.
    keys: ['model', 'max_tokens', 'system', 'messages'],
    limit: (body) => body.max_tokens,
    takesSchema: true,
    reply: (cut) => ({
      type: 'message',
      id: 'msg_1',
      model: 'm',
      content: [{ type: 'text', text: 'Hello' }],
      stop_reason: cut ? 'max_tokens' : 'end_turn',
      usage: { input_tokens: 200, cache_read_input_tokens: 800, output_tokens: 50 },
    }),
    pages: {
      '/v1/models?limit=1000': { data: [{ id: 'b' }], has_more: true, last_id: 'b' },
      '/v1/models?limit=1000&after_id=b': { data: [{ id: 'a' }], has_more: false, last_id: 'a' },
    },
  },
  AWS_BEDROCK: {
    path: '',
    fields: { region: 'eu-west-1' },
    auth: openAi.auth,
    chatPath: '/model/m/converse',
    keys: ['system', 'messages'],
    limit: (body) => body.inferenceConfig.maxTokens,
    reply: (cut) => ({
      output: { message: { role: 'assistant', content: [{ text: 'Hello' }] } },
      stopReason: cut ? 'max_tokens' : 'end_turn',
      usage: { inputTokens: 200, cacheReadInputTokens: 800, outputTokens: 50, totalTokens: 1050 },
    }),
    embed: (body) => ({ embedding: [body.inputText.length, 1], inputTextTokenCount: 1 }),
    pages: { '/foundation-models': { modelSummaries: [{ modelId: 'b' }, { modelId: 'a' }] } },
  },
  GOOGLE_GEMINI: gemini,
  GOOGLE_VERTEX: {
    ...gemini,
    path: '/v1beta1',
    fields: { cloudProject: 'p', location: 'us-central1' },
    chatPath: '/v1beta1/projects/p/locations/us-central1/publishers/google/models/m:generateContent',
    embed: (body) => ({
      predictions: body.instances.map(({ content }) => ({
        embeddings: { values: [content.length, 1], statistics: { token_count: 1 } },
      })),
    }),
    pages: {
      '/v1beta1/publishers/google/models': {
        publisherModels: [{ name: 'publishers/google/models/b' }],
        nextPageToken: 'n',
      },
      '/v1beta1/publishers/google/models?pageToken=n': { publisherModels: [{ name: 'publishers/google/models/a' }] },
    },
  },
  COHERE: {
    ...openAi,
    path: '/v2',
    chatPath: '/v2/chat',
    takesSchema: true,
    hasNoCache: true,
    reply: (cut) => ({
      message: { role: 'assistant', content: [{ type: 'text', text: 'Hello' }] },
      finish_reason: cut ? 'MAX_TOKENS' : 'COMPLETE',
      usage: {
        billed_units: { input_tokens: 1000, output_tokens: 50 },
        tokens: { input_tokens: 1000, output_tokens: 50 },
      },
    }),
    embed: (body) => ({
      embeddings: { float: body.texts.map((each) => [each.length, 1]) },
      meta: { billed_units: { input_tokens: 2 } },
    }),
    pages: {
      '/v1/models?page_size=1000': { models: [{ name: 'b' }], next_page_token: 'n' },
      '/v1/models?page_size=1000&page_token=n': { models: [{ name: 'a' }] },
    },
  },
  OLLAMA: {
    path: '',
    auth: openAi.auth,
    chatPath: '/api/chat',
    keys: ['model', 'messages', 'stream', 'truncate'],
    limit: (body) => body.options.num_predict,
    takesSchema: true,
    hasNoCache: true,
    reply: (cut) => ({
      message: { role: 'assistant', content: 'Hello' },
      done: true,
      done_reason: cut ? 'length' : 'stop',
      prompt_eval_count: 1000,
      eval_count: 50,
    }),
    embed: (body) => ({ embeddings: body.input.map((each) => [each.length, 1]), prompt_eval_count: 2 }),
    pages: { '/api/tags': { models: [{ name: 'b' }, { name: 'a' }] } },
  },
}

const sendOnce = (call) =>
  withSingleCalls({ allowed: [{ origin: call.url.origin }], redact: (same) => same, timeoutMs: 20_000 }, (send) =>
    send(call),
  )

async function connect(type, answer, { secrets = { apiKey: KEY }, send = sendOnce, query = '', ...fields } = {}) {
  const server = await mockAgent(answer)
  const url = new URL(server.url).origin + APIS[type].path + query
  const pin = resolveProviderPin('id', { name: 'p', type, url, ...APIS[type].fields, ...fields })
  return { ...createModelClient(pin, { headers: {}, ...secrets }, send), pin, requests: server.requests }
}

const ENVIRONMENT =
  `OPENAI_API_KEY OPENAI_BASE_URL ANTHROPIC_API_KEY ANTHROPIC_BASE_URL AZURE_API_KEY AZURE_RESOURCE_NAME
  AWS_BEARER_TOKEN_BEDROCK AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_REGION AWS_ENDPOINT_URL_BEDROCK_RUNTIME
  GOOGLE_VERTEX_API_KEY GOOGLE_VERTEX_PROJECT GOOGLE_GENERATIVE_AI_API_KEY COHERE_API_KEY MISTRAL_API_KEY GROQ_API_KEY
  DEEPSEEK_API_KEY AI_GATEWAY_API_KEY`.split(/\s+/)

let bypasses
beforeEach(() => {
  for (const name of ENVIRONMENT) vi.stubEnv(name, 'from-the-environment')
  bypasses = [
    vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('Not through send')),
    vi.spyOn(console, 'warn'),
    vi.spyOn(console, 'info'),
  ]
})
afterEach(() => {
  const calls = bypasses.flatMap((spy) => spy.mock.calls)
  vi.restoreAllMocks()
  vi.unstubAllEnvs()
  if (calls.length > 0) throw new Error(`The SDK used the global fetch or the console: ${calls.join('; ')}`)
})

describe.each(PROVIDER_TYPES)('%s', (type) => {
  const api = APIS[type]

  test('answers with inclusive usage, and sends its key, its headers and nothing unasked', async () => {
    const client = await connect(type, () => api.reply(), {
      prices: PRICES,
      secrets: { apiKey: KEY, headers: { 'x-team': 'blue' } },
    })
    const answer = await client.generate(QUESTION)
    expect(answer).toMatchObject({
      text: 'Hello',
      finishReason: 'stop',
      toolCalls: [],
      inputTokens: 1000,
      outputTokens: 50,
    })
    expect(answer.costUsd).toBeCloseTo(api.hasNoCache ? 0.015 : 0.0078, 12)
    const [{ url, headers, body, raw }] = client.requests
    expect(url).toBe(api.chatPath)
    expect(headers).toMatchObject({ ...api.auth, 'x-team': 'blue' })
    expect(Object.keys(body).sort()).toEqual(api.keys.toSorted())
    expect(raw).toContain('Be brief.')
    expect(raw).not.toContain('temperature')
  })

  test('takes no key from the environment', async () => {
    const client = await connect(type, () => api.reply(), { secrets: {} })
    await client.generate(QUESTION)
    expect(Object.keys(client.requests[0].headers).filter((name) => /auth|key|amz/.test(name))).toEqual([])
    expect(JSON.stringify(client.requests)).not.toMatch(/from-the-environment|stand-in/)
  })

  test('marks an answer that was cut off', async () => {
    const client = await connect(type, () => api.reply(true))
    const answer = await client.generate({ ...QUESTION, parameters: { max_tokens: 7, topK: 3, seed: 1 } })
    expect(answer).toMatchObject({ text: 'Hello', finishReason: 'length' })
    expect(api.limit(client.requests[0].body)).toBe(7)
  })

  test('takes max_completion_tokens as the limit', async () => {
    const client = await connect(type, () => api.reply())
    await client.generate({ ...QUESTION, parameters: { max_completion_tokens: 7 } })
    const [{ body, raw }] = client.requests
    const keepsSpelling = /OPENAI|META_LLAMA|CUSTOM/.test(type)
    expect(keepsSpelling ? body.max_completion_tokens : api.limit(body)).toBe(7)
    expect(raw).not.toContain(keepsSpelling ? 'max_tokens' : 'max_completion_tokens')
  })

  test('reports as dropped exactly the parameters that it does not send', async () => {
    const client = await connect(type, () => api.reply())
    const parameters = {
      temperature: 0.11,
      top_p: 0.22,
      topK: 33,
      seed: 44,
      presence_penalty: 0.55,
      frequencyPenalty: 0.66,
      max_completion_tokens: 77,
      stop: 'HALT',
      reasoning_effort: 'xhigh',
      own: 88,
    }
    const dropped = await findDroppedParameters(client.pin, 'm', parameters)
    expect(client.requests).toEqual([])
    await client.generate({ ...QUESTION, parameters })
    expect(dropped).toEqual(
      Object.keys(parameters).filter((name) => !client.requests[0].raw.includes(parameters[name])),
    )
  })

  test.each(['saved', 'stored'])('takes its whole endpoint as the URL, %s', async (how) => {
    const { pin, requests } = await connect(type, (body, { request }) => (body ? api.reply() : api.pages[request.url]))
    const pasted = { ...pin, url: new URL(pin.url).origin + api.chatPath }
    const client = createModelClient(
      how === 'saved' ? resolveProviderPin('id', pasted) : pasted,
      { headers: {} },
      sendOnce,
    )
    expect((await client.generate(QUESTION)).text).toBe('Hello')
    expect(requests[0].url).toBe(api.chatPath)
    expect(await client.listModels()).toEqual(['a', 'b'])
  })

  test('sends an image as an image, or says why not', async () => {
    const client = await connect(type, () => api.reply())
    const ask = (url) =>
      client.generate({ ...pictured(url), schema: SCHEMA }).then(
        () => client.requests.at(-1).raw,
        (error) => error.message,
      )
    expect(await ask('data:image/png;name=a;base64,UElYRUxT')).toMatch(/(image|inlineData).*UElYRUxT/)
    expect(await ask('https://images.example/a.png')).toMatch(
      /OLLAMA|BEDROCK/.test(type) ? 'only as a data: URL' : /("image|image\/png).*https:..images.example.a.png/,
    )
    for (const url of ['data:application/pdf;base64,UElYRUxT', 'data:image/svg+xml,<svg/>'])
      expect(await ask(url)).toMatch('must hold an image in Base64')
  })

  test('sends a schema only where any model takes one', async () => {
    const client = await connect(type, () => api.reply())
    await client.generate({ ...QUESTION, schema: SCHEMA })
    const [{ raw, body }] = client.requests
    expect(raw.includes('verdictField')).toBe(api.takesSchema ?? false)
    expect(api.takesSchema || body.response_format === undefined).toBe(true)
  })

  test('tries once, and lets out the very error that send rejects with', async () => {
    const client = await connect(type, (_body, { response }) => refuse(response, 503, 'Busy'))
    await expect(client.generate(QUESTION)).rejects.toMatchObject({ failure: { errorClass: 'SERVER_ERROR' } })
    expect(client.requests).toHaveLength(1)
    for (const error of [
      new TypeError('fetch failed', { cause: new Error('cause') }),
      new DOMException('Stop', 'AbortError'),
    ]) {
      const stopped = await connect(type, () => ({}), { send: () => Promise.reject(error) })
      await expect(stopped.generate(QUESTION)).rejects.toBe(error)
      await expect(stopped.listModels()).rejects.toBe(error)
      const thrown = await stopped.embed({ model: 'e', texts: ['a'] }).catch((same) => same)
      expect(thrown === error).toBe(canEmbed(type))
    }
  })

  test.each(['{"error":{"message":"Upstream broke"}}', '{}', 'null', '<html>', '{"choices":[],"candidates":[]}'])(
    'a 200 that says %s is unreadable',
    async (said) => {
      const client = await connect(type, (_body, { response }) => void response.end(said))
      for (const call of [() => client.generate(QUESTION), client.listModels]) {
        const error = await call().catch((thrown) => thrown)
        expect(error).toBeInstanceOf(UnreadableReply)
        expect(error.excerpt).toBe(said)
      }
    },
  )

  test('lists every page of its models', async () => {
    const client = await connect(type, (_body, { request }) => request.method === 'GET' && api.pages[request.url])
    expect(await client.listModels()).toEqual(['a', 'b'])
    for (const { headers } of client.requests) expect(headers).toMatchObject(api.auth)
  })

  test('never downloads an image', async () => {
    const images = await mockAgent()
    const client = await connect(type, () => api.reply())
    const content = [
      { type: 'text', text: 'What is it?' },
      { type: 'image_url', image_url: { url: `${images.url}a.png` } },
    ]
    const outcome = await client.generate({ model: 'm', messages: [{ role: 'user', content }] }).then(
      () => client.requests[0].raw,
      (error) => error.code,
    )
    // The provider is given the URL, or the request is refused. It is never sent without its image.
    expect(outcome).toMatch(/a\.png|^BAD_INPUT$/)
    expect(images.requests).toEqual([])
  })
})

test.each(PROVIDER_TYPES.filter(canEmbed))('%s embeds', async (type) => {
  const api = APIS[type]
  const client = await connect(type, (body) => api.embed(body))
  const embedding = client.embed({ model: 'e', texts: ['a', 'bcd'] })
  expect(await embedding).toMatchObject({
    vectors: [
      [1, 1],
      [3, 1],
    ],
    inputTokens: type === 'GOOGLE_GEMINI' ? null : 2,
  })
  expect(client.requests[0].headers).toMatchObject(api.auth)
})

test.each(['ANTHROPIC', 'GROQ', 'DEEPSEEK'])('%s says that it cannot embed', async (type) => {
  const client = await connect(type, () => ({}))
  await expect(client.embed({ model: 'e', texts: ['a'] })).rejects.toThrow('has no embeddings')
})

test.each([
  ['OPENAI', completion({ content: null, refusal: 'I cannot.' })],
  ['CUSTOM', completion({ content: null, refusal: 'I cannot.' })],
  ['AZURE_OPENAI', completion({ content: null }, { finish: 'content_filter' })],
  ['ANTHROPIC', { ...APIS.ANTHROPIC.reply(), stop_reason: 'refusal' }],
  ['AWS_BEDROCK', { ...APIS.AWS_BEDROCK.reply(), stopReason: 'guardrail_intervened' }],
  ['GOOGLE_GEMINI', { candidates: [{ finishReason: 'SAFETY' }] }],
  ['GOOGLE_GEMINI', { promptFeedback: { blockReason: 'PROHIBITED_CONTENT' }, usageMetadata: { promptTokenCount: 4 } }],
  ['GOOGLE_GEMINI', { promptFeedback: { blockReason: 'OTHER' } }],
  ['GOOGLE_GEMINI', { candidates: [{ finishReason: 'IMAGE_PROHIBITED_CONTENT' }] }],
])('a refusal by %s is marked', async (type, reply) => {
  expect((await (await connect(type, () => reply)).generate(QUESTION)).finishReason).toBe('content_filter')
})

test.each([
  ['OPENROUTER', completion('Half', { finish: 'error' })],
  ['DEEPSEEK', completion('Half', { finish: 'insufficient_system_resource' })],
  ['OLLAMA', { message: { content: 'Half' }, done: false }],
  ['OLLAMA', { message: { content: '' }, done: true, done_reason: 'load' }],
  ['CUSTOM', completion('Half', { finish: 'abort' })],
  ['CUSTOM', completion('Half', { finish: 'function_call_filter: MALFORMED_FUNCTION_CALL' })],
  ['OPENROUTER', { choices: [{ ...completion('Half').choices[0], native_finish_reason: 'MALFORMED_FUNCTION_CALL' }] }],
  ...['pause_turn', 'schema_enforcement_failed'].map((stop_reason) => [
    'ANTHROPIC',
    { ...APIS.ANTHROPIC.reply(), stop_reason },
  ]),
  ['AWS_BEDROCK', { ...APIS.AWS_BEDROCK.reply(), stopReason: 'malformed_tool_use' }],
  ...['ERROR', 'TIMEOUT'].map((finish_reason) => ['COHERE', { ...APIS.COHERE.reply(), finish_reason }]),
  ...['MALFORMED_FUNCTION_CALL', 'UNEXPECTED_TOOL_CALL', 'OTHER', 'LANGUAGE'].map((finishReason) => [
    'GOOGLE_GEMINI',
    { candidates: [{ ...gemini.reply().candidates[0], finishReason }] },
  ]),
])('half an answer from %s is not graded', async (type, reply) => {
  const error = await (await connect(type, () => reply)).generate(QUESTION).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(UnreadableReply)
  expect(error.message).toContain('stopped before it had answered')
})

test('a cost is what the reply states, else by own prices, else by the table, else null', async () => {
  const cost = async (type, options, fields) =>
    (await (await connect(type, () => completion('x', options), fields)).generate(QUESTION)).costUsd
  const { usage } = openAi.reply()
  expect(await cost('OPENROUTER', { usage: { ...usage, cost: 0.5 } }, { prices: PRICES })).toBe(0.5)
  expect(await cost('OPENAI', { usage, model: 'gpt-4o' }, { prices: PRICES })).toBeCloseTo(0.0078, 12)
  expect(await cost('AZURE_OPENAI', { usage, model: 'gpt-4o' })).toBeCloseTo(
    (200 * 2.5 + 800 * 1.25 + 50 * 10) / 1e6,
    12,
  )
  expect(await cost('CUSTOM', { usage })).toBeNull()
  for (const none of [null, {}]) expect(await cost('CUSTOM', { usage: none }, { prices: PRICES })).toBeNull()
})

test('a conversation with tools goes out and comes back, with parameters that only this server knows', async () => {
  const call = { id: 'c1', type: 'function', function: { name: 'find', arguments: '{"order":7}' } }
  const next = { ...call, function: { name: 'refund', arguments: '{"order":9007199254740993}' } }
  const reply = completion({ content: null, reasoning_content: 'Hm.', tool_calls: [next] }, { finish: 'tool_calls' })
  const client = await connect('CUSTOM', () => reply, { query: '/?api-version=2' })
  const messages = [
    { role: 'user', content: 'Refund 7' },
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c1', content: 'Found' },
  ]
  const tools = [{ type: 'function', function: { name: 'refund', parameters: SCHEMA } }]
  const parameters = { tools, tool_choice: 'required', temperature: 0, top_k: 4, min_p: 0.1, stop: 'END' }
  const answer = await client.generate({ model: 'm', messages, parameters })
  expect(answer).toMatchObject({
    text: '',
    reasoning: 'Hm.',
    finishReason: 'tool_calls',
    toolCalls: [{ name: 'refund' }],
  })
  expect(String(answer.toolCalls[0].arguments.order)).toBe('9007199254740993')
  expect(client.requests[0].url).toBe('/v1/chat/completions?api-version=2')
  expect(client.requests[0].body).toMatchObject({
    ...parameters,
    stop: ['END'],
    messages: [messages[0], { tool_calls: [call] }, messages[2]],
  })
})

const ORDER = { order: 'LONG' }
const refund = { id: 'c2', type: 'function', function: { name: 'refund', arguments: JSON.stringify(ORDER) } }

test.each([
  ['OPENAI', completion({ content: null, tool_calls: [refund] })],
  ['ANTHROPIC', { content: [{ type: 'tool_use', id: 'c2', name: 'refund', input: ORDER }] }],
  [
    'AWS_BEDROCK',
    {
      output: {
        message: { role: 'assistant', content: [{ toolUse: { toolUseId: 'c2', name: 'refund', input: ORDER } }] },
      },
    },
  ],
  ['GOOGLE_GEMINI', { candidates: [{ content: { parts: [{ functionCall: { name: 'refund', args: ORDER } }] } }] }],
  ['OLLAMA', { message: { content: '', tool_calls: [{ function: { name: 'refund', arguments: ORDER } }] } }],
])('%s is sent long integers, and its own are kept', async (type, called) => {
  const withDigits = (value) => JSON.stringify(value).replace(/\\?"LONG\\?"/g, '9007199254740993')
  const client = await connect(type, (_body, { response }) =>
    response.writeHead(200).end(withDigits({ ...APIS[type].reply(), ...called })),
  )
  const messages = [
    { role: 'user', content: 'Refund it' },
    { role: 'assistant', tool_calls: [refund] },
    { role: 'tool', tool_call_id: 'c2', content: 'Try again' },
  ]
  const tools = [{ function: { name: 'refund' } }]
  const parameters = withDigits({ tools, seed: 'LONG', tenant: 'LONG' })
  const { toolCalls } = await client.generate({ model: 'm', messages: JSON.parse(withDigits(messages)), parameters })
  expect(stringifyJson(toolCalls)).toBe(withDigits([{ name: 'refund', arguments: ORDER }]))
  const sent = [...client.requests[0].raw.matchAll(/(\w+)\\?":9007199254740993[,}]/g)].map(([, key]) => key)
  expect(sent.sort()).toEqual(['order', ...(/ANTHROPIC|BEDROCK/.test(type) ? [] : ['seed']), 'tenant'])
})

test.each([
  [{ messages: [{ role: 'robot', content: 'x' }] }, 'messages[0].role must be one of'],
  [{ messages: [{ role: 'tool', tool_call_id: 'c', content: 'x' }] }, 'answers no tool call'],
  [{ parameters: { temperature: 'hot' } }, 'parameters.temperature must be a number'],
  [{ parameters: { stream: true } }, 'cannot hold stream'],
])('%j is refused before any call', async (change, message) => {
  const client = await connect('OPENAI', () => openAi.reply())
  await expect(client.generate({ ...QUESTION, ...change })).rejects.toThrow(message)
  expect(client.requests).toEqual([])
})

test('Ollama is told not to cut a long input, and takes its context size', async () => {
  const client = await connect('OLLAMA', (body) => (body.input ? APIS.OLLAMA.embed(body) : APIS.OLLAMA.reply()))
  await client.generate({ ...QUESTION, parameters: { num_ctx: 32_768, think: false } })
  await client.embed({ model: 'e', texts: ['a'] })
  expect(client.requests.map(({ body }) => body)).toEqual([
    { ...QUESTION, stream: false, truncate: false, think: false, options: { num_ctx: 32_768 } },
    { model: 'e', input: ['a'], truncate: false },
  ])
})

test('too few embeddings, and a list that never ends, are unreadable', async () => {
  const short = await connect('CUSTOM', () => embeddings([[1]]))
  await expect(short.embed({ model: 'e', texts: ['a', 'b'] })).rejects.toBeInstanceOf(UnreadableReply)
  const endless = await connect('GOOGLE_GEMINI', () => ({ models: [], nextPageToken: 'again' }))
  await expect(endless.listModels()).rejects.toThrow('had not ended')
})

test.each([
  ['CUSTOM', completion('Hello', { finish: 'eos' }), 'eos'],
  ['CUSTOM', completion('Hello', { finish: 'max_tokens' }), 'length'],
  ['AWS_BEDROCK', { ...APIS.AWS_BEDROCK.reply(), stopReason: 'model_context_window_exceeded' }, 'length'],
])("%s's own word for the end of an answer is understood", async (type, reply, finishReason) => {
  expect(await (await connect(type, () => reply)).generate(QUESTION)).toMatchObject({ text: 'Hello', finishReason })
})

test("Azure's filter on a prompt is a refusal, and an error that quotes its name is not", async () => {
  const filtered = {
    message: 'The response was filtered',
    type: null,
    param: 'prompt',
    code: 'content_filter',
    status: 400,
  }
  const client = await connect('AZURE_OPENAI', (_body, { call, response }) =>
    fail(response, 400, call === 1 ? filtered : { message: `Invalid value: '${JSON.stringify(filtered)}'` }),
  )
  expect(await client.generate(QUESTION)).toMatchObject({ text: '', finishReason: 'content_filter', costUsd: null })
  await expect(client.generate(QUESTION)).rejects.toMatchObject({ failure: { errorClass: 'OTHER_HTTP' } })
  expect(client.requests).toHaveLength(2)
})

const APART = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 1010 }

test.each([
  ['CUSTOM', completion('x', { usage: { ...APART, completion_tokens_details: { reasoning_tokens: 900 } } })],
  ...['OPENAI', 'CUSTOM', 'MISTRAL', 'GROQ'].map((type) => [type, completion('x', { usage: APART })]),
  [
    'GOOGLE_GEMINI',
    {
      ...gemini.reply(),
      usageMetadata: {
        promptTokenCount: 100,
        candidatesTokenCount: 10,
        toolUsePromptTokenCount: 5,
        totalTokenCount: 1015,
      },
    },
  ],
])('reasoning that %s counts beside the output is output, and is paid for', async (type, reply) => {
  const answer = await (await connect(type, () => reply, { prices: PRICES })).generate(QUESTION)
  expect(answer).toMatchObject({ inputTokens: 100, outputTokens: 910, reasoningTokens: 900 })
  expect(answer.costUsd).toBeCloseTo(0.092, 12)
})

test('cached tokens that are counted beside the input are not taken for reasoning', async () => {
  const usage = { ...APART, prompt_tokens_details: { cached_tokens: 900 } }
  expect((await (await connect('CUSTOM', () => completion('x', { usage }))).generate(QUESTION)).outputTokens).toBe(10)
})

const candidate = (parts, fields = {}) => ({ candidates: [{ content: { parts }, finishReason: 'STOP', ...fields }] })

test.each([
  [
    'ANTHROPIC',
    {
      ...APIS.ANTHROPIC.reply(),
      content: [
        { type: 'text', text: 'Let me check.' },
        { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'capital' } },
        { type: 'web_search_tool_result', tool_use_id: 's', content: [] },
        { type: 'text', text: 'Pa' },
        { type: 'text', text: 'ris' },
      ],
    },
    [{ name: 'web_search', arguments: { query: 'capital' } }],
  ],
  [
    'GOOGLE_GEMINI',
    candidate([{ text: 'Let me check.' }, { executableCode: { language: 'PYTHON', code: '1' } }, { text: 'Paris' }]),
    [{ name: 'code_execution' }],
  ],
  [
    'GOOGLE_GEMINI',
    candidate([{ text: 'Paris' }], { groundingMetadata: { webSearchQueries: ['capital'] } }),
    [{ name: 'google_search', arguments: { queries: ['capital'] } }],
  ],
  [
    'GROQ',
    completion({ content: 'Paris', executed_tools: [{ index: 0, type: 'search', arguments: '{"query":"capital"}' }] }),
    [{ name: 'search', arguments: { query: 'capital' } }],
  ],
  [
    'OPENROUTER',
    completion({
      content: 'Paris',
      annotations: [{ type: 'url_citation', url_citation: { url: 'https://a.example' } }],
    }),
    [{ name: 'web_search' }],
  ],
  [
    'OPENAI',
    completion({ content: 'Paris', function_call: { name: 'find', arguments: '{}' } }, { finish: 'function_call' }),
    [{ name: 'find', arguments: {} }],
  ],
  ['CUSTOM', completion('Paris', { finish: 'tool_calls' }), null],
])('every tool that %s called counts, and the answer is the final text', async (type, reply, toolCalls) => {
  expect(await (await connect(type, () => reply)).generate(QUESTION)).toMatchObject({ text: 'Paris', toolCalls })
})

const FIND = { type: 'function', function: { name: 'find' } }

test("a provider's own tools are sent as written, or refused", async () => {
  const own = { type: 'web_search_20250305', name: 'web_search', max_uses: 2 }
  const ask = async (type) => {
    const client = await connect(type, () => APIS[type].reply())
    await client.generate({ ...QUESTION, parameters: { tools: [own, FIND] } })
    return client.requests[0].body.tools
  }
  expect(await ask('ANTHROPIC')).toMatchObject([{ name: 'find', input_schema: { type: 'object' } }, own])
  for (const type of ['OLLAMA', 'AWS_BEDROCK']) await expect(ask(type)).rejects.toThrow('takes only functions')
})

const STRICT = { type: 'function', function: { name: 'find', description: 'Finds.', strict: true } }

test.each([
  ['OPENAI', 'gpt-5.1', undefined, []],
  ['OPENAI', 'gpt-5.1', { temperature: 0, reasoning_effort: 'none' }, []],
  ['OPENAI', 'gpt-5.1', { temperature: 0, reasoning_effort: 'low', top_p: null }, ['temperature']],
  ['OPENAI', 'gpt-4o', { max_tokens: 5, max_completion_tokens: 6 }, ['max_tokens']],
  ['OPENAI', 'gpt-4o', '{"seed":9007199254740993,"temperature":1.0,"maxTokens":1}', []],
  ['OPENAI', 'gpt-4o', { tools: [{ ...STRICT, cache_control: {} }], tool_choice: 'auto' }, ['tools.cache_control']],
  ['OPENAI', 'gpt-5-pro', { seed: 1, stop: ['x'], store: false, reasoning_effort: 'high' }, ['seed', 'stop']],
  ['ANTHROPIC', 'claude-sonnet-4-5', { max_tokens: 64_000, temperature: 1 }, []],
  ['ANTHROPIC', 'claude-sonnet-4-5', { max_tokens: 999_999, temperature: 1.5 }, ['max_tokens', 'temperature']],
  ['ANTHROPIC', 'claude-opus-4-7', { temperature: 0 }, ['temperature']],
  ['GOOGLE_VERTEX', 'claude-sonnet-4-5', { seed: 1, temperature: 0 }, ['seed']],
  ['COHERE', 'm', { tools: [STRICT] }, ['tools.strict']],
  ['GOOGLE_GEMINI', 'm', { temperature: 0.5, generationConfig: { temperature: 0.7 } }, ['temperature']],
  ['AWS_BEDROCK', 'm', { top_k: 3, reasoning_effort: 'low' }, ['top_k', 'reasoning_effort']],
  ['DEEPSEEK', 'deepseek-v4-pro', { temperature: 0 }, ['temperature']],
  ['DEEPSEEK', 'deepseek-v4-pro', { temperature: 0, thinking: { type: 'disabled' } }, []],
  ['OLLAMA', 'm', { tools: [FIND], tool_choice: 'required', truncate: false }, ['tool_choice']],
])('%s %s, given %j, drops %j', async (type, model, parameters, dropped) => {
  const { pin, requests } = await connect(type, () => ({}))
  expect(await findDroppedParameters(pin, model, parameters)).toEqual(dropped)
  expect(requests).toEqual([])
})

test('parameters that no call could send are refused before any', async () => {
  const { pin } = await connect('DEEPSEEK', () => ({}))
  await expect(findDroppedParameters(pin, 'm', { tools: [STRICT] })).rejects.toThrow(
    '(`DEEPSEEK`) cannot take this request',
  )
})

test.each(['OPENAI', 'AZURE_OPENAI'])(
  "%s keeps temperature when reasoning is off, and an image's detail",
  async (type) => {
    const client = await connect(type, () => openAi.reply())
    const parameters = { temperature: 0, reasoning_effort: 'none' }
    await client.generate({ ...pictured('https://images.example/a', 'low'), model: 'gpt-5.1', parameters })
    expect(client.requests[0].body).toMatchObject({
      ...parameters,
      messages: [{ content: [{ image_url: { detail: 'low' } }] }],
    })
  },
)

test('OpenAI is told not to store a chat', async () => {
  const server = await mockAgent(() => openAi.reply())
  const pin = resolveProviderPin('id', { name: 'p', type: 'OPENAI' })
  await createModelClient(pin, { headers: {} }, (call) => sendOnce({ ...call, url: new URL(server.url) })).generate(
    QUESTION,
  )
  expect(server.requests[0].body.store).toBe(false)
})

test.each([
  ['AZURE_OPENAI', 'max_completion_tokens', 'Unrecognized request argument supplied: max_completion_tokens'],
  ['CUSTOM', 'max_tokens', "Unsupported parameter: 'max_tokens' is not supported with this model."],
])('%s that refuses %s gets the other name from then on', async (type, refused, message) => {
  const client = await connect(type, (body, { response }) =>
    body[refused] ? refuse(response, 400, message) : openAi.reply(),
  )
  for (const limit of [7, 8]) await client.generate({ ...QUESTION, parameters: { maxOutputTokens: limit } })
  const limits = client.requests.map(({ body }) => [refused in body, body.max_tokens ?? body.max_completion_tokens])
  expect(limits).toEqual([
    [true, 7],
    [false, 7],
    [false, 8],
  ])
})

describe('the Responses API', () => {
  const PRO = { ...QUESTION, model: 'gpt-5-pro' }
  const NOT_FOR_CHAT = {
    OPENAI: [404, { message: 'This model is only supported in v1/responses and not in v1/chat/completions.' }],
    AZURE_OPENAI: [
      400,
      {
        code: 'OperationNotSupported',
        message: 'The chatCompletion operation does not work with the specified model, o3-pro.',
      },
    ],
  }
  const onlyResponses = (type, options = {}) =>
    connect(
      type,
      (_body, { request, response }) =>
        request.url.includes('/responses') ? responsesReply(['Hello']) : fail(response, ...NOT_FOR_CHAT[type]),
      options,
    )
  const endpoints = ({ requests }) => requests.map(({ url }) => url.split('/').at(-1))

  test.each(['OPENAI', 'AZURE_OPENAI'])(
    'of %s serves a model that is known to need it, and stores nothing',
    async (type) => {
      const client = await onlyResponses(type, { prices: PRICES })
      const tools = [FIND, { type: 'web_search' }]
      const parameters = { max_completion_tokens: 99, reasoning_effort: 'high', verbosity: 'low', tools }
      const { messages } = pictured('https://images.example/a', 'low')
      const answer = await client.generate({ ...PRO, messages, parameters, schema: SCHEMA })
      expect(answer).toMatchObject({
        text: 'Hello',
        finishReason: 'stop',
        toolCalls: [],
        outputTokens: 50,
        reasoningTokens: 30,
      })
      expect(answer.costUsd).toBeCloseTo(0.0078, 12)
      expect(endpoints(client)).toEqual(['responses'])
      const [{ body, raw, headers }] = client.requests
      expect(headers).toMatchObject(APIS[type].auth)
      expect(body).toMatchObject({
        store: false,
        max_output_tokens: 99,
        reasoning: { effort: 'high' },
        text: { verbosity: 'low', format: { schema: SCHEMA, strict: false } },
        tools: [{ name: 'find', strict: false }, { type: 'web_search' }],
        input: [{ content: [{ type: 'input_image', image_url: 'https://images.example/a', detail: 'low' }] }],
      })
      expect(raw).not.toMatch(/reasoning_effort|max_completion_tokens/)
    },
  )

  test.each(['OPENAI', 'AZURE_OPENAI'])('of %s serves a model of any name, once chat has refused it', async (type) => {
    const client = await onlyResponses(type)
    const parameters = { response_format: { type: 'json_schema', json_schema: { name: 'v', schema: SCHEMA } } }
    for (let call = 0; call < 2; call++) expect((await client.generate({ ...QUESTION, parameters })).text).toBe('Hello')
    expect(endpoints(client)).toEqual(['completions', 'responses', 'responses'])
    expect(client.requests[1].body).toMatchObject({
      store: false,
      text: { format: { type: 'json_schema', name: 'v' } },
    })
    await expect(client.generate({ ...QUESTION, parameters: { seed: 1 } })).rejects.toThrow('takes no seed')
  })

  test('is not tried because an error quotes the item, nor where a gateway lacks it', async () => {
    const quoting = await connect('OPENAI', (_body, { response }) =>
      refuse(response, 400, "Invalid value: 'v1/responses'"),
    )
    await expect(quoting.generate(QUESTION)).rejects.toBeInstanceOf(CallFailed)
    expect(endpoints(quoting)).toEqual(['completions'])
    const gateway = await connect('OPENAI', (body, { response }) =>
      body.input ? refuse(response, 404, 'No') : openAi.reply(),
    )
    for (let call = 0; call < 2; call++) expect((await gateway.generate(PRO)).text).toBe('Hello')
    expect(endpoints(gateway)).toEqual(['responses', 'completions', 'completions'])
  })

  const SEARCH = { type: 'web_search_call', id: 'w', status: 'completed' }
  const incomplete = (reason) => ({ status: 'incomplete', incomplete_details: { reason } })

  test.each([
    [['Let me check.', SEARCH, 'Paris'], {}, { text: 'Paris', toolCalls: [{ name: 'web_search' }] }],
    [[responsesMessage('Hm.', { phase: 'commentary' }), 'Paris'], {}, { text: 'Paris' }],
    [['Par'], incomplete('max_output_tokens'), { text: 'Par', finishReason: 'length' }],
    [[], incomplete('content_filter'), { finishReason: 'content_filter' }],
    [
      [responsesMessage('', { content: [{ type: 'refusal', refusal: 'No.' }] })],
      {},
      { text: 'No.', finishReason: 'content_filter' },
    ],
  ])('gives %j %j', async (output, fields, answer) => {
    expect(await (await connect('OPENAI', () => responsesReply(output, fields))).generate(PRO)).toMatchObject(answer)
  })

  test.each([{ status: 'in_progress' }, { status: 'cancelled' }, { status: 'failed' }, incomplete('other')])(
    'gives no answer with %j',
    async (fields) => {
      const client = await connect('OPENAI', () => responsesReply(['Half'], fields))
      await expect(client.generate(PRO)).rejects.toThrow('stopped before it had answered')
    },
  )

  test('keeps long integers both ways', async () => {
    const called = { name: 'refund', arguments: '{"order":9007199254740993}' }
    const client = await connect('OPENAI', () =>
      responsesReply([{ type: 'function_call', id: 'f', call_id: 'c', ...called }]),
    )
    const messages = [
      { role: 'assistant', tool_calls: [{ id: 'c', function: called }] },
      { role: 'tool', tool_call_id: 'c', content: 'Try again' },
    ]
    const { toolCalls, finishReason } = await client.generate({ ...PRO, messages })
    expect([stringifyJson(toolCalls[0].arguments), finishReason]).toEqual([called.arguments, 'tool_calls'])
    expect(client.requests[0].body.input[0]).toMatchObject(called)
  })

  test("and every other call keep the version of a pasted Azure deployment's endpoint", async () => {
    const client = await connect(
      'AZURE_OPENAI',
      (body, { request }) => {
        if (request.url.includes('/responses')) return responsesReply(['Hello'])
        if (!body) return openAi.pages['/v1/models']
        return body.input ? openAi.embed(body) : openAi.reply()
      },
      { query: '/openai/deployments/prod/chat/completions?api-version=2025-04-01-preview' },
    )
    for (const model of [client.pin.model, 'other', 'o3-pro']) await client.generate({ ...QUESTION, model })
    await client.embed({ model: 'e', texts: ['a'] })
    await client.listModels()
    const paths = ['deployments/prod/chat/completions', 'deployments/other/chat/completions', 'responses']
    expect(client.requests.map(({ url }) => url)).toEqual(
      [...paths, 'deployments/e/embeddings', 'models'].map((path) => `/openai/${path}?api-version=2025-04-01-preview`),
    )
    for (const { headers } of client.requests)
      expect([headers['api-key'], headers.authorization]).toEqual([KEY, undefined])
  })
})

describe('Claude on Vertex', () => {
  const model = 'claude-sonnet-4-5@20250929'

  test("is called in Anthropic's format, under its publisher, and priced", async () => {
    const client = await connect('GOOGLE_VERTEX', () => ({
      ...APIS.ANTHROPIC.reply(true),
      model: 'claude-sonnet-4-5-20250929',
    }))
    const answer = await client.generate({ ...QUESTION, model, parameters: { max_completion_tokens: 7 } })
    expect(answer).toMatchObject({ text: 'Hello', finishReason: 'length', inputTokens: 1000, cachedTokens: 800 })
    expect(answer.costUsd).toBeCloseTo((200 * 3 + 800 * 0.3 + 50 * 15) / 1e6, 12)
    const [{ url, body, headers }] = client.requests
    expect(url).toBe(`/v1/projects/p/locations/us-central1/publishers/anthropic/models/${model}:rawPredict`)
    expect(body).toMatchObject({ anthropic_version: 'vertex-2023-10-16', max_tokens: 7 })
    expect([body.model, headers.authorization]).toEqual([undefined, undefined])
  })

  test("gives a judge's verdict as text, and keeps long integers", async () => {
    const client = await connect('GOOGLE_VERTEX', (body, { response }) => {
      const content = [{ type: 'tool_use', id: 't', name: body.tools[0].name, input: { verdictField: 'LONG' } }]
      const reply = JSON.stringify({ ...APIS.ANTHROPIC.reply(), content, stop_reason: 'tool_use' })
      response.end(reply.replace('"LONG"', body.tool_choice?.type === 'any' ? '1' : '9007199254740993'))
    })
    const verdict = await client.generate({ ...QUESTION, model, schema: SCHEMA })
    expect(verdict).toMatchObject({ text: '{"verdictField":1}', toolCalls: [], finishReason: 'stop' })
    const { toolCalls } = await client.generate({ ...QUESTION, model, parameters: { tools: [FIND] } })
    expect(stringifyJson(toolCalls)).toBe('[{"name":"find","arguments":{"verdictField":9007199254740993}}]')
  })

  test('takes an image as data and not as a link, and needs a project', async () => {
    const client = await connect('GOOGLE_VERTEX', () => APIS.ANTHROPIC.reply())
    await client.generate({ ...pictured('data:image/png;base64,UElYRUxT'), model })
    expect(client.requests[0].body.messages[0].content).toMatchObject([{ type: 'image', source: { data: 'UElYRUxT' } }])
    await expect(client.generate({ ...pictured('https://images.example/a'), model })).rejects.toThrow(
      'only as a data: URL',
    )
    const homeless = await connect('GOOGLE_VERTEX', () => ({}), { cloudProject: undefined })
    await expect(homeless.generate({ ...QUESTION, model })).rejects.toThrow('needs a cloud project')
  })
})

const sha256 = (data) => createHash('sha256').update(data).digest('hex')
const hmac = (key, data) => createHmac('sha256', key).update(data).digest()

test('Bedrock requests carry a signature that AWS would accept', async () => {
  const api = APIS.AWS_BEDROCK
  const secrets = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'aws-secret', sessionToken: 'aws-session' }
  const client = await connect('AWS_BEDROCK', (body, { request }) => (body ? api.reply() : api.pages[request.url]), {
    secrets,
  })
  await client.generate({ ...QUESTION, model: 'amazon.nova-lite-v1:0' })
  await client.listModels()
  expect(client.requests).toHaveLength(2)
  for (const { url, raw, headers } of client.requests) {
    const [, scope, names, signature] = /Credential=AKIDEXAMPLE\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
      headers.authorization,
    )
    expect(scope).toMatch(/^\d{8}\/eu-west-1\/bedrock\/aws4_request$/)
    expect(headers['x-amz-security-token']).toBe('aws-session')
    const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`)
    const canonical = [raw ? 'POST' : 'GET', url.replaceAll('%', '%25'), '', lines.join(''), names, sha256(raw)].join(
      '\n',
    )
    const signed = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n')
    expect(hmac(scope.split('/').reduce(hmac, 'AWS4aws-secret'), signed).toString('hex')).toBe(signature)
  }
})

test('a service account is exchanged once, through send, for a token that no error repeats', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  const forms = []
  const oauth = http.createServer(async (request, response) => {
    forms.push(new URLSearchParams(await text(request)))
    response.end(JSON.stringify({ access_token: 'ya29.minted-token', expires_in: 3599 }))
  })
  await once(oauth.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void oauth.close())
  const token_uri = `http://127.0.0.1:${oauth.address().port}/token`
  const private_key = privateKey.export({ type: 'pkcs8', format: 'pem' })
  const secrets = { serviceAccount: JSON.stringify({ client_email: 'forge@p.example', private_key, token_uri }) }
  const send = vi.fn<typeof sendOnce>(sendOnce)
  const client = await connect(
    'GOOGLE_VERTEX',
    (_body, { call, request, response }) =>
      call === 1 ? gemini.reply() : refuse(response, 401, `Bad ${request.headers.authorization}`),
    { secrets, send },
  )
  expect((await client.generate(QUESTION)).text).toBe('Hello')
  const error = await client.generate(QUESTION).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(CallFailed)
  expect(error.message + error.failure.message).not.toContain('minted')
  expect([forms.length, send.mock.calls.length]).toEqual([1, 3])
  await jwtVerify(forms[0].get('assertion'), publicKey, { issuer: 'forge@p.example', audience: token_uri })
  expect(client.requests[0].headers.authorization).toBe('Bearer ya29.minted-token')
  expect(client.requests[0].headers['x-goog-api-key']).toBeUndefined()
})
