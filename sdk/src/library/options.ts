// The types of what `evaluate` takes: those of `forge.yaml`, with functions whose arguments follow the items.
import type { ForgeFile } from './forge-file.d.ts'
import type { AgentFunction, Message, Scorer } from './functions.ts'

export type AnyItem = string | Record<string, unknown>
type InputKey = 'input' | 'question' | 'prompt' | 'query' | 'instruction' | 'text' | 'messages'

/** Text, unless the items show otherwise. */
type ItemInput<Item> = Item extends object
  ? string extends keyof Item
    ? string
    : [Exclude<Item[InputKey & keyof Item], undefined>] extends [never]
      ? string
      : Exclude<Item[InputKey & keyof Item], undefined>
  : string

type NullIfAbsent<Value> = Value extends undefined ? null : Value
type ItemExpected<Item> = Item extends object
  ? 'expected' extends keyof Item
    ? NullIfAbsent<Item['expected']>
    : unknown
  : null

type ItemColumns<Item> = Item extends object
  ? Omit<Item, InputKey | 'expected' | 'turns' | 'goal' | 'checks'>
  : Record<string, unknown>

export type PromptOptions = NonNullable<ForgeFile['prompt']>

/** With a prompt, the agent gets that, filled in. */
type AgentInput<Item, Prompt> = undefined extends Prompt
  ? ItemInput<Item>
  : Prompt extends { messages: unknown[] }
    ? Message[]
    : string

export type AgentOptions<Input = string, Columns = Record<string, unknown>> = NonNullable<ForgeFile['agent']> & {
  /** In place of a URL: a function in this process. */
  run?: AgentFunction<Input, Columns> | undefined
}

type FileMetric = NonNullable<ForgeFile['metrics']>[number]

export type MetricOptions<Input = unknown, Expected = unknown, Columns = Record<string, unknown>> =
  | Exclude<FileMetric, { type: 'CODE' }>
  | (Omit<Extract<FileMetric, { type: 'CODE' }>, 'codeHash'> & {
      /** In place of a module: a function in this process. */
      score?: Scorer<Input, Expected, Columns> | undefined
    })

type ColumnValue = string | number | boolean | null

type SharedOptions<Item, Prompt> = Omit<
  ForgeFile,
  '$schema' | 'agent' | 'prompt' | 'matrix' | 'dataset' | 'metrics'
> & {
  prompt?: Prompt
  dataset: Omit<ForgeFile['dataset'], 'items'> & {
    /** In place of a file. Each has an input, turns or a goal, and may have an expected value, checks and other columns. */
    items?: readonly Item[] | undefined
  }
  /** Default: NON_EMPTY and EXACT_MATCH. An item with no expected value is then unscored. */
  metrics?: readonly MetricOptions<AgentInput<Item, Prompt>, ItemExpected<Item>, ItemColumns<Item>>[] | undefined
  /** Cancels the job. `evaluate` then rejects with the code ABORT_ERR. */
  signal?: AbortSignal | undefined
  /** The id of a stopped job or matrix to continue, in place of starting one. Its functions must be the same. */
  resume?: string | undefined
  /** The id of a completed job. The new one calls the agent only where a run of that errored. */
  retry?: string | undefined
  /** The id of a completed job. The new one grades its outputs by these metrics, without calling the agent. */
  rescore?: string | undefined
  /** The id of a completed job. The new one runs its build again, until their trials add up to a sound baseline. */
  topUp?: string | undefined
  /** With `rescore`: asks every judge and scorer again, even where its metric is unchanged. */
  regrade?: boolean | undefined
  /** The id of a job, or `last`. Takes its answers where the request is the same, and its grades where the metric is too. */
  reuse?: string | undefined
  /** Runs only the items that match every column, and any value of a list. null is a blank. */
  where?: Record<string, ColumnValue | readonly ColumnValue[]> | undefined
  /** The id of a job. Runs only the items that failed or errored in it. */
  onlyFailed?: string | undefined
  /** Runs only the first so many items. */
  limit?: number | undefined
  /** With true, it starts nothing, and gives the calls that it would make and their likely cost. */
  dryRun?: false | undefined
  /** Also writes JUnit XML to this file. */
  junit?: string | undefined
  /** Also writes a summary for a pull request to this file. */
  markdown?: string | undefined
}

type ItemAgent<Item, Prompt> = AgentOptions<AgentInput<Item, Prompt>, ItemColumns<Item>>

export type EvaluateOptions<Item = AnyItem, Prompt = PromptOptions | undefined> = SharedOptions<Item, Prompt> & {
  agent: ItemAgent<Item, Prompt>
  matrix?: undefined
}

export type MatrixOptions<Item = AnyItem, Prompt = PromptOptions | undefined> = SharedOptions<Item, Prompt> & {
  /** Required, unless the matrix has agents. */
  agent?: ItemAgent<Item, Prompt> | undefined
  /** Runs every combination, as one benchmark. */
  matrix: Omit<NonNullable<ForgeFile['matrix']>, 'agents' | 'prompts'> & {
    /** In place of `agent`. */
    agents?: readonly ItemAgent<Item, Prompt>[] | undefined
    /** In place of `prompt`. */
    prompts?: readonly Prompt[] | undefined
  }
}

export type DryRunOptions<Item = AnyItem, Prompt = PromptOptions | undefined> = (
  | Omit<EvaluateOptions<Item, Prompt>, 'dryRun'>
  | Omit<MatrixOptions<Item, Prompt>, 'dryRun'>
) & { dryRun: true }
