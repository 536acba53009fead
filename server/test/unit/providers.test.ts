import { PROVIDER_TYPES } from '@broks-forge/sdk/schema/provider'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { outputWithReasoning } from '../../src/providers/backends/backend.ts'
import { finalText } from '../../src/providers/backends/final-text.ts'
import { modelListEndpoint } from '../../src/providers/calls/model-list.ts'
import { withBaseUrl } from '../../src/providers/pasted-url.ts'
import { providerAllowedTargets, toProviderPin } from '../../src/providers/pin.ts'
import { computeCustomPrice, computeTablePrice } from '../../src/providers/prices.ts'
import { resolveProviderPin, resolveProviderSecrets } from '../../src/providers/resolve-settings.ts'
import '../support/seed.ts'

test('only the type OLLAMA, on its own port of this machine, is let past the guard', () => {
  const local = ['localhost', '127.0.0.1', 'host.docker.internal']
  const hosts = fc.constantFrom(...local, 'localhost.example.com', '127.0.0.2', '10.0.0.1')
  const types = fc.oneof(fc.constant('OLLAMA'), fc.constantFrom(...PROVIDER_TYPES))
  fc.assert(
    fc.property(types, hosts, fc.constantFrom(11434, 11435, 5432), (type, host, port) => {
      const origin = `http://${host}:${port}`
      const isGranted = type === 'OLLAMA' && local.includes(host) && port === 11434
      expect(providerAllowedTargets({ type, url: `${origin}/localhost:11434` })).toEqual(isGranted ? [{ origin }] : [])
    }),
  )
})

test.each([
  ['CUSTOM', 'https://Host.example/v1/', 'https://host.example/v1'],
  ['CUSTOM', 'https://host.example/v1/chat/completions?v=2#top', 'https://host.example/v1?v=2'],
  ['AZURE_OPENAI', 'https://r.openai.azure.com/', 'https://r.openai.azure.com/openai/v1'],
  ['OLLAMA', 'http://box:11434/v1', 'http://box:11434'],
  ['OLLAMA', 'http://box/ollama/api/chat', 'http://box/ollama'],
  ['OLLAMA', 'http://box/api/embeddings', 'http://box'],
  ['OLLAMA', 'http://box/v1/chat/completions', 'http://box'],
  ['OPENAI', 'https://api.openai.com/v1/responses', 'https://api.openai.com/v1'],
  ['OPENAI', 'https://api.openai.com/v1/embeddings/', 'https://api.openai.com/v1'],
  ['GROQ', 'https://api.groq.com/openai/v1/models', 'https://api.groq.com/openai/v1'],
  ['CUSTOM', 'https://host.example/models/chat/completions', 'https://host.example/models'],
  ['ANTHROPIC', 'https://api.anthropic.com', 'https://api.anthropic.com/v1'],
  ['ANTHROPIC', 'https://proxy.example', 'https://proxy.example'],
  ['COHERE', 'https://api.cohere.com/v1/chat', 'https://api.cohere.com/v2'],
  ['AZURE_OPENAI', 'https://r.example/openai/v1/responses', 'https://r.example/openai/v1'],
  ['AZURE_OPENAI', 'https://r.example/openai/deployments/d/embeddings', 'https://r.example/openai/v1'],
  [
    'AZURE_OPENAI',
    'https://r.example/openai/responses?api-version=2025-04-01-preview',
    'https://r.example/openai/deployments?api-version=2025-04-01-preview',
  ],
  ['GOOGLE_GEMINI', 'https://g.example/v1beta/models/m:streamGenerateContent?alt=sse', 'https://g.example/v1beta'],
  ['GOOGLE_GEMINI', 'https://g.example/v1beta/openai/chat/completions', 'https://g.example/v1beta'],
  ['GOOGLE_VERTEX', 'https://g.example/v1/publishers/google/models/m:predict', 'https://g.example/v1'],
])('the base of a %s URL %s is %s, and stays so', (type, written, base) => {
  for (const url of [written, base]) expect(withBaseUrl({ type, url, model: null }).url).toBe(base)
})

test('a stored endpoint gives the project and the location, and the model unless there is one', () => {
  const url = 'https://g.example/v1/projects/p-1/locations/us-east5/publishers/anthropic/models/claude-x%401:rawPredict'
  const stored = { type: 'GOOGLE_VERTEX', url, model: null, prices: null, settings: {} }
  expect(toProviderPin(stored)).toMatchObject({
    url: 'https://g.example/v1',
    cloudProject: 'p-1',
    location: 'us-east5',
    model: 'claude-x@1',
  })
  expect(toProviderPin({ ...stored, model: 'mine' }).model).toBe('mine')
  expect(modelListEndpoint(toProviderPin(stored)).url).toBe('https://g.example/v1beta1/publishers/google/models')
})

const settle = (fields, kept = {}) => {
  const pin = resolveProviderPin('id', { name: 'p', ...fields })
  return { pin, secrets: resolveProviderSecrets(pin, fields, { headers: {}, ...kept }) }
}
const bedrock = { type: 'AWS_BEDROCK', region: 'eu-west-1' }

test.each([
  [{ type: 'CUSTOM' }, 'url is required'],
  [{ type: 'OPENAI' }, 'apiKey is required'],
  [{ type: 'OPENAI', apiKey: 'k', region: 'eu' }, 'region is only for another type of provider (`AWS_BEDROCK`)'],
  [{ type: 'AWS_BEDROCK', apiKey: 'k' }, 'region is required'],
  [{ ...bedrock, accessKeyId: 'a' }, 'secretAccessKey is required'],
  [{ ...bedrock, apiKey: 'k', accessKeyId: 'a', secretAccessKey: 's' }, 'cannot go with accessKeyId'],
  [{ type: 'GOOGLE_VERTEX', serviceAccount: 'key.json' }, 'JSON key file'],
  [{ type: 'GOOGLE_VERTEX', serviceAccount: '{"client_email":"a","private_key":"b"}' }, 'JSON key file'],
])('%j is refused: %s', (fields, message) => expect(() => settle(fields)).toThrow(message))

test('a new credential replaces the kept ones of every kind', () => {
  const kept = { accessKeyId: 'a', secretAccessKey: 's' }
  expect(settle(bedrock, kept).secrets).toEqual({ ...kept, headers: {} })
  expect(settle({ ...bedrock, apiKey: 'k' }, kept).secrets).toEqual({ apiKey: 'k', headers: {} })
})

test("regions make the URL, and only AWS's own host leads to its sister", () => {
  const pin = (fields) => settle({ apiKey: 'k', ...fields }).pin
  expect(pin({ type: 'GOOGLE_VERTEX' }).url).toBe('https://aiplatform.googleapis.com/v1beta1')
  expect(pin({ type: 'GOOGLE_VERTEX', location: 'us-east5' }).url).toBe(
    'https://us-east5-aiplatform.googleapis.com/v1beta1',
  )
  expect(modelListEndpoint(pin(bedrock)).url).toBe('https://bedrock.eu-west-1.amazonaws.com/foundation-models')
  expect(modelListEndpoint(pin({ ...bedrock, url: 'https://proxy.example' })).url).toBe(
    'https://proxy.example/foundation-models',
  )
})

test('cached tokens are charged once, and never for more than the input', () => {
  const tokens = fc.nat(1e6)
  fc.assert(
    fc.property(tokens, tokens, tokens, (inputTokens, cachedTokens, outputTokens) => {
      const spend = { inputTokens, cachedTokens, outputTokens }
      const flat = computeCustomPrice({ input: 4, output: 8 }, spend)
      expect(flat).toBeCloseTo((4 * inputTokens + 8 * outputTokens) / 1e6, 9)
      const saved = flat - computeCustomPrice({ input: 4, output: 8, cachedInput: 1 }, spend)
      expect(saved).toBeCloseTo((3 * Math.min(cachedTokens, inputTokens)) / 1e6, 9)
    }),
  )
})

test('the table prices what it knows, and nothing that runs locally or was not counted', async () => {
  const spend = { inputTokens: 1000, cachedTokens: 800, outputTokens: 0 }
  expect(await computeTablePrice('gpt-4o', spend)).toBeCloseTo((200 * 2.5 + 800 * 1.25) / 1e6, 12)
  const written = await computeTablePrice('claude-sonnet-4-5', { ...spend, cacheWriteTokens: 100 }, 'ANTHROPIC')
  expect(written).toBeCloseTo((100 * 3 + 100 * 3.75 + 800 * 0.3) / 1e6, 12)
  expect(await computeTablePrice('text-embedding-3-small', { ...spend, cachedTokens: null }, 'OPENAI')).toBeCloseTo(
    0.00002,
    12,
  )
  expect(await computeTablePrice('no-such-model', spend)).toBeNull()
  expect(await computeTablePrice('deepseek-r1:8b', spend, 'CUSTOM')).toBeNull()
  expect(await computeTablePrice('mistral-large-latest', spend, 'OLLAMA')).toBeNull()
  expect(await computeTablePrice('gpt-4o', { ...spend, outputTokens: null })).toBeNull()
})

test.each([
  [100, 10, 900, 1010, 910],
  [100, 910, 900, 1010, 910],
  [100, 10, null, 1010, 910],
  [100, 10, 0, 1010, 910],
  [100, 10, 900, null, 910],
  [100, 50, 30, 180, 80],
  [100, 50, 30, 150, 50],
  [100, 50, 30, null, 50],
  [100, 50, 30, 500, 80],
  [100, 10, null, 0, 10],
  [null, 10, null, 1010, 10],
  [100, null, null, 110, 10],
  [100, null, 900, null, null],
])('%s in, %s out, %s of reasoning and %s in total are %s output tokens', (input, output, reasoning, total, right) => {
  expect(outputWithReasoning({ input, output, reasoning, total })).toBe(right)
})

const CALL = { type: 'tool-call' }

test.each([
  [['Let me check.', CALL, 'Paris'], 'Paris'],
  [['Pa', { type: 'reasoning', text: 'Hm.' }, 'ris'], 'Paris'],
  [['First.', CALL, 'Pa', 'ris', CALL, CALL], 'Paris'],
  [['Paris', CALL, ' \n', CALL, '\n'], 'Paris'],
  [[CALL], ''],
  [[], ''],
])('the final text of %j is %j', (parts, text) => {
  expect(finalText(parts.map((part) => (typeof part === 'string' ? { type: 'text', text: part } : part)))).toBe(text)
})
