// The types of an agent's function and of a scorer, whether inline or in a module.

export interface Message {
  role: string
  /** Text, or a list of parts where there are files. */
  content: string | Record<string, unknown>[]
}

export interface AgentContext<Columns = Record<string, unknown>> {
  /** The item's other columns. The expected value is never among them, nor what a metric holds the answer against. */
  columns: Columns
  /** The conversation so far, with the input last. */
  messages: Message[]
  /** The same for each turn of one conversation. */
  session: string
  /** The run's W3C trace context. Spans under it are shown with the run. */
  traceparent: string
  model: string | null
  parameters: Record<string, unknown>
  /** Aborted at the timeout, and when the job stops. */
  signal: AbortSignal
}

/** Text, a stream of text, a `Response`, or a value that is read as a JSON reply is. */
export type AgentReply = string | number | boolean | object

export type AgentFunction<Input = string, Columns = Record<string, unknown>> = (
  input: Input,
  context: AgentContext<Columns>,
) => AgentReply | PromiseLike<AgentReply>

export interface ToolCall {
  name: string
  arguments: unknown
  /** Absent where it is unknown. */
  result?: unknown
}

/** Null is unknown, and never none. */
interface Observed {
  toolCalls: ToolCall[] | null
  /** What was retrieved, the best first. */
  documents: { id: string | null; text: string | null }[] | null
  /** The values that the agent's `extract` names. */
  extracted: Record<string, unknown> | null
}

export interface ScorerInput<Input = unknown, Expected = unknown, Columns = Record<string, unknown>> extends Observed {
  /** What the agent received. */
  input: Input
  output: string
  /** Null if the item has none. */
  expected: Expected
  columns: Columns
  /** The whole conversation, with the agent's reply last. */
  messages: (Message & Partial<Observed>)[]
  finishReason: string | null
  latencyMs: number | null
  costUsd: number | null
  inputTokens: number | null
  outputTokens: number | null
  /** The item's files, if it has any. `data` is Base64. */
  files?: { file: string; mediaType: string; bytes: number; data: string }[]
}

/** A score is from 0 to 1. Null means that the metric does not apply to the item. */
export type ScorerResult =
  | boolean
  | number
  | null
  | { score: number; passed?: boolean | null | undefined; detail?: string | null | undefined }
  | { passed: boolean; score?: number | null | undefined; detail?: string | null | undefined }

export type Scorer<Input = unknown, Expected = unknown, Columns = Record<string, unknown>> = (
  run: ScorerInput<Input, Expected, Columns>,
) => ScorerResult | PromiseLike<ScorerResult>
