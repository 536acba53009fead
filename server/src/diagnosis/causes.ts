// Every cause that the analysis can name, with its pattern in the catalogue and what to do about it.
import type { Pins } from '../evaluations/jobs/pins.ts'

export const CAUSE_GROUPS = {
  CALL: 'The agent gave no usable answer.',
  JUDGE: 'A run could not be graded. That says nothing of the agent.',
  ANSWER: 'The agent answered, and a metric failed.',
  CHANGE: 'Something that the job pinned differs from when the same items passed.',
  JOB: 'A limit of the job itself.',
}

const defineCause = (group: keyof typeof CAUSE_GROUPS, pattern: string, title: string, recommendation: string) => ({
  group,
  pattern,
  title,
  recommendation,
})

export const CAUSES = {
  TIMEOUT: defineCause(
    'CALL',
    'TIMEOUT',
    'Calls timed out',
    'Raise the timeout (`timeoutMs`), or lower concurrency if the agent queues its calls. Then retry the errors, or resume a job that stopped.',
  ),
  NETWORK: defineCause(
    'CALL',
    'NETWORK_FAILURE',
    'The agent could not be reached',
    'Check that the agent is running, that its URL and any certificate are right, and whether this network needs a proxy (`FORGE_PROXY_URL`). Then retry the errors, or resume a job that stopped.',
  ),
  BLOCKED: defineCause(
    'CALL',
    'NETWORK_FAILURE',
    'The address is not allowed',
    "Ask for approval of the agent's origin, under Organization, Private addresses. If it was the proxy that refused, have the proxy allow it.",
  ),
  CODE_ERROR: defineCause(
    'CALL',
    'CODE_FAILURE',
    "The agent's code failed",
    "Read the runs' error, which ends with the place in your code if that is known. Mend its cause, and evaluate it again.",
  ),
  AUTHENTICATION: defineCause(
    'CALL',
    'AUTH_FAILURE',
    'The key was refused',
    'Replace the key or the header, and resume the job or retry its errors.',
  ),
  QUOTA: defineCause(
    'CALL',
    'QUOTA_EXHAUSTED',
    'The quota is spent',
    'Add credit or raise the quota, and resume the job.',
  ),
  RATE_LIMIT: defineCause(
    'CALL',
    'RATE_LIMITED',
    'Calls were rate-limited',
    'Resume the job when the limit allows, with a lower concurrency or fewer requests a minute (`requestsPerMinute`).',
  ),
  UNKNOWN_MODEL: defineCause(
    'CALL',
    'UNKNOWN_MODEL',
    'The model is not known',
    "Correct the model's name. The provider's page lists those that it has.",
  ),
  SERVER_ERROR: defineCause(
    'CALL',
    'HTTP_ERROR',
    'The agent answered with server errors',
    "Read the agent's own log for the trace id of a failed run. If it is overloaded, lower concurrency.",
  ),
  OTHER_HTTP: defineCause(
    'CALL',
    'HTTP_ERROR',
    'The agent refused the request',
    "Check the URL's path and the request's body against what the agent expects.",
  ),
  REFUSED_ALONE: defineCause(
    'CALL',
    'RATE_LIMITED',
    'Some requests never fit the rate limit',
    'Make those items shorter, or have the limit raised.',
  ),
  UNREADABLE_REPLY: defineCause(
    'CALL',
    'UNREADABLE_REPLY',
    'Replies could not be read',
    "Set the agent's output path (`output`) or protocol to match what it sends.",
  ),
  EMPTY_OUTPUT: defineCause(
    'CALL',
    'EMPTY_OUTPUT',
    'Answers were empty',
    "Check the agent's output path (`output`), and whether reasoning uses up its token limit.",
  ),
  TRUNCATED: defineCause(
    'CALL',
    'TRUNCATED_OUTPUT',
    'Answers were cut off at a token limit',
    "Raise the agent's limit on output tokens, or ask for shorter answers.",
  ),
  REFUSED: defineCause(
    'CALL',
    'REFUSAL',
    'The agent declined to answer',
    'If the requests are fair, say so in the prompt or loosen the content filter.',
  ),
  TOOL_ERROR: defineCause(
    'CALL',
    'STEP_FAILURE',
    'A tool failed',
    "Read the tool's span in an example, repair what its error names, and run the job again.",
  ),
  STEP_ERROR: defineCause(
    'CALL',
    'STEP_FAILURE',
    'A step inside the agent failed',
    'Read the failed span in an example, repair what its error names, and run the job again.',
  ),
  JUDGE_FAILURE: defineCause(
    'JUDGE',
    'JUDGE_FAILURE',
    'A judge or a scorer could not grade',
    "Fix the judge's provider or scorer, resume the job if it stopped, and re-score it. The agent need not be called again.",
  ),
  SLOW_METRIC: defineCause(
    'JUDGE',
    'MISSING_DATA',
    'A metric ran out of time',
    'Simplify its pattern or schema. In a recursive `anyOf`, put first the property that tells the branches apart.',
  ),
  MISSING_DATA: defineCause(
    'JUDGE',
    'MISSING_DATA',
    'A metric lacked what it needs',
    'Give every item an expected value, or have the agent report its tokens, cost, tool calls and documents.',
  ),
  NOT_GRADED: defineCause(
    'JUDGE',
    'MISSING_DATA',
    'No metric applies',
    'Give those items checks, widen the items that a metric is for (`when`), or add a metric for all items.',
  ),
  FORBIDDEN_TOOL_CALL: defineCause(
    'ANSWER',
    'WRONG_ANSWER',
    'A forbidden tool was called',
    'Take the tool away from the agent, or make it ask for approval. A line in the prompt is no guard.',
  ),
  MISSING_TOOL_CALL: defineCause(
    'ANSWER',
    'WRONG_ANSWER',
    'Expected tools were not called',
    'Check that the agent has the tool, and that its description says when to use it.',
  ),
  WRONG_TOOL_CALL: defineCause(
    'ANSWER',
    'WRONG_ANSWER',
    'Tools were called wrongly',
    "Read an example's expected calls beside its actual ones. Describe the arguments, and what must come first, in the tool's definition.",
  ),
  POOR_RETRIEVAL: defineCause(
    'ANSWER',
    'WRONG_ANSWER',
    'The relevant documents were not retrieved',
    'Check that they are in the index, and then work on the query, the chunks and the ranking before the prompt.',
  ),
  WRONG_FORM: defineCause(
    'ANSWER',
    'EXACT_MATCH_MISS',
    'Right answers in the wrong form',
    'Ask for the bare answer in the prompt, or use a metric that allows the form: Contains, Numeric match or Choice match (`CONTAINS`, `NUMERIC_MATCH`, `CHOICE_MATCH`).',
  ),
  INVALID_JSON: defineCause(
    'ANSWER',
    'JSON_PARSE_FAILURE',
    'Answers were not the JSON asked for',
    'Use structured output, or put the schema and an example into the prompt.',
  ),
  TOO_SLOW: defineCause(
    'ANSWER',
    'HIGH_LATENCY',
    'Answers were too slow',
    'Use a faster model, shorten the prompt, or lower concurrency if the agent queues its calls.',
  ),
  TOO_COSTLY: defineCause(
    'ANSWER',
    'COST_SPIKE',
    'Answers cost too much',
    'Use a cheaper model, or send fewer tokens.',
  ),
  TOO_MANY_TOKENS: defineCause(
    'ANSWER',
    'TOKEN_BLOAT',
    'Answers used too many tokens',
    'Shorten the prompt and its context, or limit the output.',
  ),
  FLAKY: defineCause(
    'ANSWER',
    'FLAKY_OUTPUT',
    'The same item passes and fails',
    'Lower the temperature or remove other randomness, and run several trials so that the gate can tell.',
  ),
  WEAK_SLICE: defineCause(
    'ANSWER',
    'WEAK_SLICE',
    'Failures gather in one kind of item',
    'Find what those items share, and teach the agent that case.',
  ),
  WRONG_ANSWER: defineCause(
    'ANSWER',
    'WRONG_ANSWER',
    'Wrong answers',
    'Read the examples, and save the failing items as a dataset to work on.',
  ),
  INPUT_NOT_SENT: defineCause(
    'JOB',
    'MISSING_DATA',
    'The input was never sent',
    "Put {{input}} in the prompt, or in the agent's body, where the question belongs.",
  ),
  PROMPT_CHANGE: defineCause(
    'CHANGE',
    'PROMPT_REGRESSION',
    'The prompt changed',
    'Read the diff, and undo the change of prompt or keep only a part of it.',
  ),
  MODEL_CHANGE: defineCause(
    'CHANGE',
    'VERSION_REGRESSION',
    'The model changed',
    'Go back to the earlier model, or fit the prompt to the new one.',
  ),
  AGENT_CHANGE: defineCause(
    'CHANGE',
    'VERSION_REGRESSION',
    'The agent changed',
    'Read what differs between the two builds, and keep this one out of use until it is mended.',
  ),
  DATASET_CHANGE: defineCause(
    'CHANGE',
    'YARDSTICK_CHANGE',
    'The dataset changed',
    'Read the items that are new or edited. If a version changed too, run the earlier one on these items.',
  ),
  GRADER_CHANGE: defineCause(
    'CHANGE',
    'YARDSTICK_CHANGE',
    'The grading changed',
    'Check the metrics, and any judge or scorer behind them. Re-score the last good job, asking unchanged judges again too (`--regrade`), to compare like with like.',
  ),
  COST_LIMIT: defineCause(
    'JOB',
    'COST_SPIKE',
    'The job reached its cost limit',
    'Resume it with a higher "Most cost" (`maxCostUsd`).',
  ),
  COST_UNKNOWN: defineCause(
    'JOB',
    'MISSING_DATA',
    'The job could not keep its budget',
    'Have its calls report their cost, or start a job with no "Most cost" (`maxCostUsd`).',
  ),
  STALLED: defineCause(
    'JOB',
    'TIMEOUT',
    'The job made no progress',
    'Check that the agent answers, and resume the job.',
  ),
  RUNNER_LOST: defineCause(
    'JOB',
    'CODE_FAILURE',
    'Its runner ended',
    'Run `forge resume` in the folder of its forge.yaml.',
  ),
  CANNOT_RUN: defineCause(
    'JOB',
    'MISSING_DATA',
    'The job lost something that it needs',
    'Restore what its status names, and resume it.',
  ),
}

export type CauseKey = keyof typeof CAUSES

/** These replace the recommendations that would resume, retry or re-score the job. */
const NEW_JOB_RECOMMENDATIONS: Partial<Record<CauseKey, string>> = {
  TIMEOUT: 'Raise the timeout (`timeoutMs`), or lower concurrency if the agent queues its calls. Then start a new job.',
  NETWORK:
    'Check that the agent is running, that its URL and any certificate are right, and whether this network needs a proxy (`FORGE_PROXY_URL`). Then start a new job.',
  AUTHENTICATION: 'Replace the key or the header, and start a new job.',
  QUOTA: 'Add credit or raise the quota, and start a new job.',
  RATE_LIMIT:
    'Start a new job when the limit allows, with a lower concurrency or fewer requests a minute (`requestsPerMinute`).',
  JUDGE_FAILURE: "Fix the judge's provider or scorer, and start a new job.",
  GRADER_CHANGE: 'Check the metrics, and any judge or scorer behind them. Then run both builds again.',
  COST_LIMIT: 'Start a new job with a higher "Most cost" (`maxCostUsd`).',
  STALLED: 'Check that the agent answers, and start a new job.',
  RUNNER_LOST: 'Start a new job.',
  CANNOT_RUN: 'Restore what it needs, and start a new job.',
}

/** Who called a job's agent and scorers. It decides what can be checked, and where. */
export interface Callers {
  agent: 'SERVER' | 'LOCAL_URL' | 'CODE'
  hasCodeScorer: boolean
}

export const findCallers = ({ agent, profile }: Pick<Pins, 'agent' | 'profile'>): Callers => ({
  agent: agent.codeHash ? 'CODE' : agent.runOn ? 'LOCAL_URL' : 'SERVER',
  hasCodeScorer: profile.metrics.some(({ type }) => type === 'CODE'),
})

/** None of them builds on the job, which edited code could not resume. */
const RUNNER_RECOMMENDATIONS: Record<Callers['agent'], Partial<Record<CauseKey, string>>> = {
  SERVER: {},
  LOCAL_URL: {
    NETWORK: 'Check that the agent is running, and that its URL can be reached from where its runner runs.',
    BLOCKED: "Read the runs' error. A runner calls only the URL in its own forge.yaml.",
    AUTHENTICATION:
      'Correct the key or the header where its runner runs: in forge.yaml, or in the variable that it names.',
  },
  CODE: {
    TIMEOUT: 'Find where the code waits, or raise the timeout (`timeoutMs`), and evaluate it again.',
    NETWORK: 'Check that the service which the code calls is running, and can be reached from where its runner runs.',
    SERVER_ERROR:
      "A service that the code calls failed. Read the runs' error, and lower concurrency if it is overloaded.",
    RATE_LIMIT: 'A service that the code calls refused it. Lower concurrency, or have its limit raised.',
    UNREADABLE_REPLY:
      "Have the code give text, or an object with the answer where the agent's output path (`output`) says.",
    EMPTY_OUTPUT: 'Check that the function returns its answer, or that the command prints it to standard output.',
    INPUT_NOT_SENT: 'Put {{input}} in the prompt, where the question belongs.',
  },
}

const CODE_SCORER_RECOMMENDATION =
  "Read the scores' detail, which names the place in a scorer's code or a judge's fault. Mend that, and grade again."

/** A job whose texts are gone cannot be resumed, retried or re-scored. */
export function findRecommendation(key: CauseKey, hasTexts: boolean, callers?: Callers) {
  if (key === 'JUDGE_FAILURE' && hasTexts && callers?.hasCodeScorer) return CODE_SCORER_RECOMMENDATION
  const ofRunner = callers && RUNNER_RECOMMENDATIONS[callers.agent][key]
  return ofRunner ?? ((!hasTexts && NEW_JOB_RECOMMENDATIONS[key]) || CAUSES[key].recommendation)
}

/** For answers that got worse though no version explains it. */
export const findOutsideRecommendation = ({ agent }: Pick<Pins, 'agent'>) =>
  agent.url && !agent.codeHash
    ? "Check whether the service behind the agent's URL was redeployed. If it was, record that as a new version of the agent."
    : 'Check whether a model or a service that the agent relies on has changed, and run the job again to rule out chance.'

/** For calls that got through when they were made again, which leaves nothing to resume or to retry. */
export function findRetryRecommendation(key: CauseKey, callers?: Callers) {
  if (callers?.agent === 'CODE') return findRecommendation(key, true, callers)
  return key === 'RATE_LIMIT'
    ? "Lower concurrency, set the provider's requests a minute (`requestsPerMinute`), or have the limit raised."
    : "Look up such a run's trace id in the log of what was called. Retries hide these failures from the pass rate, and a user may get no retry."
}
