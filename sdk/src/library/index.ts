// The main export of `broks-forge`.
export { graphql } from '../client/graphql.ts'
export { assertPassed } from './assert-passed.ts'
export { createClient } from './create-client.ts'
export { evaluate } from './evaluate.ts'

export type { ResultOf, VariablesOf } from 'gql.tada'
export type { EstimateReport, JobReport, MatrixReport } from '../client/operations.ts'
export type { Client, ClientOptions } from './create-client.ts'
export type { AgentContext, AgentFunction, AgentReply, Message, ToolCall } from './functions.ts'
export type { Scorer, ScorerInput, ScorerResult } from './functions.ts'
export type {
  AgentOptions,
  DryRunOptions,
  EvaluateOptions,
  MatrixOptions,
  MetricOptions,
  PromptOptions,
} from './options.ts'
