// The tools that a provider is given, in the shapes of OpenAI, Anthropic, Bedrock and Gemini.
import type { Provider } from '../config/providers.ts'
import { isFileUrl, type Source } from '../config/source.ts'
import { isRecord } from '../runtime/assertion.ts'
import type { OutputShape } from '../runtime/output.ts'

interface Definition {
  name: string
  description?: unknown
  parameters?: unknown
}

/** Gemini writes a schema's types in capitals. */
const lowerTypes = (schema: unknown): unknown =>
  JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === 'type' && typeof value === 'string' ? value.toLowerCase() : value,
  )

/** None for a tool that the provider runs itself, such as a web search. */
function listDefinitions(tool: unknown): Definition[] {
  if (!isRecord(tool)) return []
  const inner = tool.functionDeclarations ?? tool.function_declarations ?? tool.function ?? tool.toolSpec
  if (inner) return [inner].flat().flatMap(listDefinitions)
  const { name, description, type = 'function', inputSchema } = tool
  if (typeof name !== 'string' || type !== 'function') return []
  const schema = tool.parameters ?? tool.input_schema ?? (isRecord(inputSchema) ? inputSchema.json : undefined)
  return [
    {
      ...(tool.strict !== undefined && { strict: tool.strict }),
      name,
      description,
      parameters: schema && lowerTypes(schema),
    },
  ]
}

export const toOpenAiTools = (tools: unknown) =>
  [tools].flat(2).flatMap((tool) => {
    const definitions = listDefinitions(tool)
    return definitions.length > 0 ? definitions.map((each) => ({ type: 'function', function: each })) : [tool]
  })

const findTools = ({ config }: Provider) =>
  config.tools ?? config.functions ?? (isRecord(config.toolConfig) ? config.toolConfig.tools : undefined)

/** Each tool's schema, by its name. */
export const readToolSchemas = (providers: Provider[], source: Source) =>
  Object.fromEntries(
    providers
      .flatMap((provider) => [source.loadAll(findTools(provider))].flat(2).flatMap(listDefinitions))
      .map(({ name, parameters = { type: 'object', additionalProperties: false } }) => [name, parameters]),
  )

export const usesMcp = (provider: Provider) =>
  [findTools(provider)].flat().some((tool) => isRecord(tool) && tool.type === 'mcp')

const hasOwnTools = (provider: Provider) =>
  !provider.config.functionToolCallbacks &&
  [findTools(provider) ?? []].flat().some((tool) => isFileUrl(tool) || listDefinitions(tool).length > 0)

const parsesJson = ({ config: { response_format: format, output_format: other } }: Provider) =>
  [format, other].some((each) => (isRecord(each) ? each.type === 'json_schema' : isFileUrl(each)))

/** What the config's assertions were written to expect. */
export function deriveOutputShape(providers: Provider[]): OutputShape {
  const id = providers.find(hasOwnTools)?.id
  const style = /^(anthropic|bedrock)|claude/.test(id ?? '')
    ? 'anthropic'
    : /^(google|vertex)/.test(id ?? '')
      ? 'google'
      : 'openai'
  return { toolCalls: id === undefined ? undefined : style, isJson: providers.some(parsesJson) || undefined }
}
