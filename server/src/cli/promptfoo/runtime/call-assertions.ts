// What is asserted of the call itself, and of the tools that it asked for.
import { formatScore } from '@broks-forge/sdk/format'
import { CannotRun, decide, isRecord, parseOrUndefined, type Grade, type Subject } from './assertion.ts'
import { isKnown } from './unknown.ts'

export interface ToolCall {
  name: string
  arguments?: unknown
}

/** The calls in an output that has the shape of OpenAI, Anthropic or Gemini. */
export function listToolCalls(output: unknown, isListed = false): ToolCall[] {
  if (typeof output === 'string') {
    const whole = parseOrUndefined(output)
    return (whole === undefined ? output.split('\n').map(parseOrUndefined) : [whole]).flatMap((part) =>
      listToolCalls(part),
    )
  }
  if (Array.isArray(output)) return output.flatMap((entry) => (isRecord(entry) ? listToolCalls(entry, true) : []))
  if (!isRecord(output)) return []
  const inner = [output.tool_calls, output.toolCall, output.functionCalls].find((part) => part instanceof Object)
  if (inner) return listToolCalls(inner)
  const wrapped = [output.function, output.functionCall, output.function_call].find(isRecord)
  const call = wrapped ?? output
  const isCall = wrapped || isListed || call.type === 'tool_use' || call.type === 'function_call'
  if (!isCall || typeof call.name !== 'string') return []
  const given = call.arguments ?? call.args ?? call.input ?? {}
  return [{ name: call.name, arguments: typeof given === 'string' ? parseOrUndefined(given) : given }]
}

const defineCeiling =
  (name: string, read: (subject: Subject) => number | null): Grade =>
  ({ threshold = Infinity }, subject, isNegated) => {
    const amount = read(subject)
    if (amount === null) throw new CannotRun(`The run's ${name} is not known.`)
    return decide(amount <= threshold, isNegated, `have a ${name} of at most ${threshold}, and has ${amount}`)
  }

const finishReason: Grade = ({ value }, { finishReason: reason }, isNegated) => {
  if (reason === null) throw new CannotRun('The agent did not report why it stopped.')
  const claim = `finish with "${String(value)}", and finished with "${reason}"`
  return decide(reason.toLowerCase() === String(value).toLowerCase(), isNegated, claim)
}

const guardrails: Grade = (_assertion, { finishReason: reason, response }, isNegated) => {
  const claim = "get past the provider's filters"
  if (isKnown(response, 'guardrails'))
    return decide(!(isRecord(response.guardrails) && response.guardrails.flagged), isNegated, claim)
  if (reason === null) throw new CannotRun('The agent did not report why it stopped.')
  return decide(!/^(content_filter|guardrail)/i.test(reason), isNegated, claim)
}

const toolCallF1: Grade = ({ value, threshold = 1 }, { output }, isNegated) => {
  const names = Array.isArray(value) ? value.map(String) : String(value).split(',')
  const expected = new Set(names.map((name) => name.trim()).filter(Boolean))
  const called = new Set(listToolCalls(output).map(({ name }) => name))
  const shared = [...called].filter((name) => expected.has(name)).length
  const [precision, recall] = [shared / called.size, shared / expected.size]
  const score = shared === 0 ? 0 : (2 * precision * recall) / (precision + recall)
  const reason = `F1 is ${formatScore(score, threshold)}, with calls to [${[...called].join(', ')}].`
  return { pass: score >= threshold !== isNegated, score, reason }
}

export const CALL_ASSERTIONS: Record<string, Grade> = {
  latency: defineCeiling('latency', ({ latencyMs }) => latencyMs),
  cost: defineCeiling('cost', ({ costUsd }) => costUsd),
  'finish-reason': finishReason,
  guardrails,
  'tool-call-f1': toolCallF1,
}
