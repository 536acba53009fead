// promptfoo's providers that are code, as Forge's agents.
import { stripVTControlCharacters } from 'node:util'
import { isRecord, toText } from './assertion.ts'
import { readContext, type ColumnNames } from './columns.ts'
import { findExport, pythonFile, runProgram } from './user-code.ts'

type Context = ReturnType<typeof readContext> & { prompt: { raw: string } }
type CallApi = (prompt: string, context: Context) => unknown

export const echoProvider: CallApi = (prompt) => ({ output: prompt, cost: 0 })

export const execProvider =
  ([program = '', ...args]: string[], folder: string, options: object): CallApi =>
  async (prompt, context) => {
    const all = [...args, prompt, JSON.stringify(options), JSON.stringify(context)]
    const { stdout, stderr } = await runProgram(program, all, { folder })
    const output = stripVTControlCharacters(stdout.trim())
    return output === '' && stderr.trim() !== '' ? { error: stderr.trim() } : { output }
  }

export const pythonProvider =
  (file: string, name: string, options: object): CallApi =>
  (prompt, context) =>
    pythonFile(file, name, 3)(prompt, options, context)

export function javascriptProvider(load: Parameters<typeof findExport>[0], options: object): CallApi {
  let provider: Promise<{ callApi: CallApi }> | undefined
  return async (prompt, context) => {
    provider ??= findExport(load).then((Provider) => Reflect.construct(Provider, [options]))
    return (await provider).callApi(prompt, context)
  }
}

export const createAgent =
  (names: ColumnNames, callApi: CallApi) =>
  async (input: unknown, { columns }: { columns: Record<string, unknown> }) => {
    const [prompt, context] = [toText(input ?? ''), readContext(names, columns)]
    const reply = await callApi(prompt, { ...context, prompt: { raw: prompt } })
    if (!isRecord(reply)) throw new Error('The provider must return an object with an output.')
    if (reply.error || reply.output == null) throw new Error(toText(reply.error || 'The provider gave no output.'))
    const tokens = isRecord(reply.tokenUsage) ? reply.tokenUsage : {}
    const usage = { input_tokens: tokens.prompt, output_tokens: tokens.completion, cost: reply.cost }
    return { output: reply.output, usage, finish_reason: reply.finishReason }
  }
