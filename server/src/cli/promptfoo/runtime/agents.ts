// promptfoo's providers that are code, as Forge's agents.
import { stripVTControlCharacters } from 'node:util'
import { isRecord, toText } from './assertion.ts'
import { readContext, type ColumnNames } from './columns.ts'
import { UNKNOWN } from './unknown.ts'
import { findExport, pythonFile, runProgram } from './user-code.ts'

type Context = ReturnType<typeof readContext> & { prompt: { raw: string } }
export type CallApi = (prompt: string, context: Context) => unknown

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

const MAX_MEMBER_LENGTH = 200_000

function isStorable(value: unknown) {
  try {
    return (JSON.stringify(value) ?? '').length <= MAX_MEMBER_LENGTH
  } catch {
    return false
  }
}

/** For `context.providerResponse`. A member that cannot be stored is unknown. */
function toStoredResponse({ output: _output, [UNKNOWN]: unknown = [], ...members }: Record<string, unknown>) {
  const lost = Object.keys(members).filter((key) => !isStorable(members[key]))
  const kept = Object.entries(members).filter(([key]) => !lost.includes(key))
  return { ...Object.fromEntries(kept), [UNKNOWN]: [unknown, lost].flat() }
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
    return {
      output: reply.output,
      usage,
      finish_reason: reply.finishReason,
      provider_response: toStoredResponse(reply),
    }
  }
