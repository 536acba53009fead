import { parseRetryAfterMs } from '@broks-forge/sdk/network/retry-after'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { findEmbeddedError, classifyStatus, isQuotaExhausted } from '../../src/platform/network/failures.ts'
import { planLanes } from '../../src/evaluations/executor/lanes/lane-plan.ts'
import { parseRunNumber, toRunNumber } from '../../src/evaluations/runs/numbering.ts'

test.each([
  [500, '', 'SERVER_ERROR', true],
  [529, '', 'SERVER_ERROR', true],
  [498, 'Flex tier capacity exceeded', 'SERVER_ERROR', true],
  [498, 'Invalid token', 'OTHER_HTTP', false],
  [408, '', 'TIMEOUT', true],
  [401, '', 'AUTHENTICATION', false],
  [404, '', 'OTHER_HTTP', false],
  [404, 'The model `gpt-9` does not exist', 'UNKNOWN_MODEL', false],
  [302, '', 'OTHER_HTTP', false],
])('HTTP %i %s is %s', (status, body, errorClass, retryable) => {
  expect(classifyStatus(status, {}, body)).toMatchObject({ errorClass, retryable })
})

const QUOTED = 'API_KEY_INVALID content_filter DeploymentNotFound model_not_found: the model was not found'
const BAD_KEY = {
  error: { code: 400, message: 'No.', details: [{ reason: 'API_KEY_INVALID', domain: 'googleapis.com' }] },
}

test.each([
  [404, { type: 'error', error: { type: 'not_found_error', message: 'model: claude-9' } }, 'UNKNOWN_MODEL'],
  [404, { type: 'error', error: { type: 'not_found_error', message: 'Not found' } }, 'OTHER_HTTP'],
  [400, { error: { type: 'invalid_request_error', message: 'model: Field required' } }, 'OTHER_HTTP'],
  [404, { error: { code: 'DeploymentNotFound', message: 'The API deployment does not exist.' } }, 'UNKNOWN_MODEL'],
  [404, { error: { code: '404', message: 'Resource not found' } }, 'OTHER_HTTP'],
  [404, { error: { message: 'models/gemini-9 is not found for API version v1beta' } }, 'UNKNOWN_MODEL'],
  [404, { error: { message: `Publisher Model \`${'projects/p/'.repeat(9)}\` was not found` } }, 'UNKNOWN_MODEL'],
  [400, { message: 'The provided model identifier is invalid.' }, 'UNKNOWN_MODEL'],
  [400, { detail: 'Model gpt-9 not found' }, 'UNKNOWN_MODEL'],
  [400, { error: { code: 'model_not_found' } }, 'UNKNOWN_MODEL'],
  [400, BAD_KEY, 'AUTHENTICATION'],
  [400, [BAD_KEY], 'AUTHENTICATION'],
  [400, { error: { message: `Invalid value: '${QUOTED}'` } }, 'OTHER_HTTP'],
  [422, { detail: [{ msg: 'Too long', input: { error: { code: 'content_filter' }, text: QUOTED } }] }, 'OTHER_HTTP'],
])('HTTP %i %j is %s, and no refusal', (status, body, errorClass) => {
  const failure = classifyStatus(status, {}, JSON.stringify(body))
  expect([failure.errorClass, failure.isFiltered]).toEqual([errorClass, undefined])
  expect(failure.message.includes('Check the key')).toBe(errorClass === 'AUTHENTICATION')
})

test.each([
  [{}, '', null],
  [{ 'retry-after': '2' }, '', 2000],
  [{ 'retry-after': '0.5' }, '', 500],
  [{ 'retry-after': '2', 'retry-after-ms': '150' }, '', 150],
  [{ 'retry-after': 'Fri, 01 Jan 2027 00:00:30 GMT' }, '', 30_000],
  [{ 'retry-after': 'Thu, 31 Dec 2026 00:00:00 GMT' }, '', 0],
  [{ 'retry-after': 'soon' }, '', null],
  [{}, '{"error":{"details":[{"retryDelay": "13s"}]}}', 13_000],
])('the wait in %j %s', (headers, body, ms) => {
  expect(parseRetryAfterMs(headers, body, Date.UTC(2027, 0, 1))).toBe(ms)
})

test('a quota that resets is a rate limit, and one that is spent is not', () => {
  expect(isQuotaExhausted(429, 'Quota exceeded for requests per minute', null)).toBe(false)
  expect(isQuotaExhausted(429, '{"quotaId": "GenerateRequestsPerMinutePerProject"}', 27_000)).toBe(false)
  expect(isQuotaExhausted(429, '{"quotaId": "GenerateRequestsPerDayPerProject"}', 27_000)).toBe(true)
  expect(isQuotaExhausted(400, 'Your credit balance is too low to access the Anthropic API.', null)).toBe(true)
  expect(isQuotaExhausted(400, 'Bad input: "my credit balance is too low"', null)).toBe(false)
  expect(isQuotaExhausted(402, '', 1000)).toBe(false)
  expect(isQuotaExhausted(429, '{"error":{"type":"insufficient_quota"}}', null)).toBe(true)
})

test.each([
  ['{"error":{"code":502,"message":"Provider returned error"}}', 502],
  ['{"error":{"code":"429"}}', 429],
  ['{"choices":[{"error":{"code":402}}]}', 402],
  ['{\n  "error": {\n    "type": "overloaded_error"\n  }\n}', 503],
  ['data: {"choices":[],"error":null}\r\n\r\ndata: {"error":"Overloaded"}\r\n\r\n', 503],
  ['{"error":{"code":400,"message":"Bad input: overloaded operators"}}', undefined],
  ['{"error":"No such model"}', undefined],
  ['{"error":null,"choices":[{"message":{"content":"overloaded"}}]}', undefined],
  [`data: ${JSON.stringify({ choices: [{ delta: { content: '{"error":{"code":503}}' } }] })}`, undefined],
  ['data: {"choices":[],"tool":{"error":"overloaded"}}', undefined],
])('a 200 that holds %j stands for %s', (body, status) => {
  expect(findEmbeddedError(body)?.status).toBe(status)
})

test("a job's lanes add up to its concurrency, and its positions map to places and back", () => {
  const upTo = (max) => fc.integer({ min: 1, max })
  const pins = { agent: { url: 'http://a.test', protocol: 'JSON', headerNames: [] }, profile: { metrics: [] } }
  fc.assert(
    fc.property(upTo(1024), upTo(5000), upTo(100), (concurrency, planned, trials) => {
      const lanes = planLanes({ concurrency, planned, maxCostUsd: null, gate: {}, pins })
      expect(lanes.reduce((sum, slots) => sum + slots)).toBe(Math.min(concurrency, planned))
      expect(Math.min(...lanes)).toBeGreaterThan(0)
      const job = { trials, maxTrials: null }
      expect(toRunNumber(job, parseRunNumber(job, planned))).toBe(planned)
    }),
  )
})
