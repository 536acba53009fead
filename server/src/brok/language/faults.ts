// The ways of going wrong that a question can name. `phrases` are written as in `concepts.ts`.
import type { CauseKey } from '../../diagnosis/causes.ts'

const fault = (noun: string, causes: CauseKey[], phrases: string) => ({ noun, causes, phrases })

/** Where a question holds several, the first counts. */
export const QUESTION_FAULTS = {
  timeout: fault('timeouts', ['TIMEOUT', 'STALLED'], 'timeout, time out, 408'),
  rateLimit: fault('rate limits', ['RATE_LIMIT'], 'rate limit, throttle, 429, too many requests'),
  quota: fault('spent quotas', ['QUOTA'], 'quota, out of credit!'),
  key: fault(
    'refused keys',
    ['AUTHENTICATION'],
    'auth, authentication, unauthorized, unauthorised, forbidden, api key!, credential, 401, 403',
  ),
  network: fault(
    'network failures',
    ['NETWORK', 'BLOCKED'],
    'network error!, network failure!, network issue!, network problem!, connection error!, connection problem!, connection issue!, connection failure!, not connect!, connection refused!, connection reset!, unreachable, dns',
  ),
  server: fault('server errors', ['SERVER_ERROR'], 'server error, 5xx, 500, 502, 503, 504'),
  request: fault('refused requests', ['OTHER_HTTP'], '4xx, 400, 404, 422, bad request'),
  unreadable: fault('unreadable replies', ['UNREADABLE_REPLY'], 'unreadable, unparseable'),
  empty: fault('empty answers', ['EMPTY_OUTPUT'], 'empty, blank'),
  truncated: fault('truncated answers', ['TRUNCATED'], 'truncate, cut off, cut short'),
  refusal: fault('refusals', ['REFUSED'], 'refuse, decline to answer'),
  json: fault('invalid JSON answers', ['INVALID_JSON'], 'json, invalid json, malformed'),
  judge: fault(
    'unscored runs',
    ['JUDGE_FAILURE', 'MISSING_DATA', 'NOT_GRADED'],
    'unscored, judge fail, judge failure, judge error, judge is fail, judge keep fail',
  ),
  form: fault('answers in the wrong form', ['WRONG_FORM'], 'wrong form, wrong format, =formatting'),
  wrongAnswer: fault(
    'wrong answers',
    [
      'WRONG_ANSWER',
      'WRONG_FORM',
      'FLAKY',
      'WRONG_TOOL_CALL',
      'MISSING_TOOL_CALL',
      'FORBIDDEN_TOOL_CALL',
      'POOR_RETRIEVAL',
    ],
    'wrong answer, incorrect, bad answer, answer wrong, answer are wrong, answer wrongly',
  ),
}

export type QuestionFault = keyof typeof QUESTION_FAULTS
