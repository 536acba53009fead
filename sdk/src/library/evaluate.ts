import type { EstimateReport, JobReport, MatrixReport } from '../client/operations.ts'
import { serveFunctions } from '../code/serve-functions.ts'
import { badInput } from '../errors.ts'
import { attachFindings } from './assert-passed.ts'
import type { AnyItem, DryRunOptions, EvaluateOptions, MatrixOptions, PromptOptions } from './options.ts'
import { startProgram } from './program.ts'
import { isSettings, writeRequest } from './write-request.ts'

/** As Node's own functions reject. */
function createAbortError({ reason }: AbortSignal, id?: string) {
  const advice = id ? ` To continue it, pass resume: '${id}'.` : ''
  const error = new Error(`The evaluation was aborted.${advice}`, { cause: reason })
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR', id })
}

/** Gives the calls that the job or the matrix would make, and their likely cost. It stores and calls nothing. */
export function evaluate<
  Item extends string | object = AnyItem,
  Prompt extends PromptOptions | undefined = PromptOptions | undefined,
>(options: DryRunOptions<Item, Prompt>): Promise<EstimateReport>
/** Runs every combination as one benchmark, and gives its leaderboard. */
export function evaluate<
  Item extends string | object = AnyItem,
  Prompt extends PromptOptions | undefined = PromptOptions | undefined,
>(options: MatrixOptions<Item, Prompt>): Promise<MatrixReport>
/** Runs a job as `forge eval` does, and gives what `--json` prints. A gate that fails is a result, and no rejection. */
export function evaluate<
  Item extends string | object = AnyItem,
  Prompt extends PromptOptions | undefined = PromptOptions | undefined,
>(options: EvaluateOptions<Item, Prompt>): Promise<JobReport>
export async function evaluate(options: unknown): Promise<EstimateReport | JobReport | MatrixReport> {
  if (!isSettings(options)) throw badInput('evaluate takes an object with the keys of a forge.yaml.')
  const signal = options.signal as AbortSignal | undefined
  if (signal !== undefined && typeof signal?.addEventListener !== 'function')
    throw badInput('signal must be an AbortSignal.')
  if (signal?.aborted) throw createAbortError(signal)

  // First, so that it loads while the functions are hashed and the items are written.
  const program = startProgram('evaluate')
  const settled = Promise.allSettled([program.reply, program.ended])
  let served: ReturnType<typeof serveFunctions>
  try {
    const { request, functions } = writeRequest(options)
    served = serveFunctions(program.channel, functions, { folder: process.cwd() })
    program.channel.send(request)
  } catch (error) {
    program.stop()
    await settled
    throw error
  }
  signal?.addEventListener('abort', program.stop)
  const [outcome] = await settled
  signal?.removeEventListener('abort', program.stop)
  served.close()

  if (outcome.status === 'rejected') {
    // It was made where the message arrived, which tells the caller nothing.
    Error.captureStackTrace(outcome.reason)
    throw signal?.aborted ? createAbortError(signal) : outcome.reason
  }
  const report = JSON.parse(outcome.value.json) as EstimateReport | JobReport | MatrixReport
  if (signal?.aborted) throw createAbortError(signal, 'id' in report ? report.id : undefined)
  return attachFindings(report, outcome.value.findings)
}
