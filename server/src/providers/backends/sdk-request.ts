// Fits a request to one type of provider: the options for its SDK, and what is written into the body that the SDK makes.
import { badInput } from '@broks-forge/sdk/errors'
import { dig, isJsonObject, getMember, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { PROVIDER_CATALOG } from '../catalog.ts'
import type { ProviderPin } from '../pin.ts'
import {
  listFileParts,
  refuseImageLinks,
  withoutOpenAiOnly,
  type SdkCallOptions,
  type ChatRequest,
} from '../calls/request.ts'
import type { ApiRoute } from './routes.ts'
import { isVertexClaude } from './vertex.ts'

/** Their SDK has no top-k, although many of the servers do. */
const COMPATIBLE = ['OPENROUTER', 'HUGGINGFACE', 'META_LLAMA', 'CUSTOM']

/** An SDK drops `temperature` for a model that reasons, unless it is told that reasoning is off. */
function toProviderOptions(
  { type, url }: ProviderPin,
  { extra }: ChatRequest,
  { api }: ApiRoute,
): SdkCallOptions['providerOptions'] {
  if (type === 'DEEPSEEK' && dig(extra, 'thinking', 'type') === 'disabled')
    return { deepseek: { thinking: { type: 'disabled' } } }
  const isReasoningOff = (extra.reasoning_effort ?? dig(extra, 'reasoning', 'effort')) === 'none'
  // Other hosts of chat completions keep nothing unasked, and some refuse the field.
  const mayStore = api === 'responses' || /^https:\/\/([\w-]+\.)?api\.openai\.com\//.test(url)
  return {
    openai: {
      // OpenAI's strict mode refuses most schemas that people write.
      strictJsonSchema: false,
      ...(isReasoningOff && { reasoningEffort: 'none' }),
      ...(mayStore && { store: false }),
    },
  }
}

export function toCallOptions(pin: ProviderPin, request: ChatRequest, route: ApiRoute): SdkCallOptions {
  const { model, prompt, settings, schema, ownTools } = request
  const options: SdkCallOptions = { prompt, ...settings, providerOptions: toProviderOptions(pin, request, route) }
  if (schema && PROVIDER_CATALOG[pin.type].takesSchema) options.responseFormat = { type: 'json', schema }
  // Chat completions take a tool as not strict unless it says so, and the Responses API the other way round.
  if (route.api === 'responses') options.tools = settings.tools?.map((tool) => ({ strict: false, ...tool }))
  if (isVertexClaude(pin, model)) refuseImageLinks('Claude on Vertex', prompt)
  if (pin.type === 'AWS_BEDROCK') {
    refuseImageLinks('Bedrock', prompt)
    // Bedrock refuses most names, and the same one twice. Without one, the SDK numbers the documents.
    for (const part of listFileParts(prompt)) part.filename = undefined
    if (ownTools.length > 0)
      throw badInput('Bedrock takes only functions in the parameter "tools". Write its own in "toolConfig".')
    // The SDK would put it in `inferenceConfig`, which has no such field.
    options.topK = undefined
  }
  return options
}

function deepMerge(base: Json | undefined, extra: Json): Json {
  if (!isJsonObject(base) || !isJsonObject(extra)) return extra
  const added = Object.entries(extra).map(([key, value]) => [key, deepMerge(base[key], value)])
  return { ...base, ...Object.fromEntries(added) }
}

/** The parameters of chat completions that the Responses API has in another place. */
function toResponsesParameters({ reasoning_effort: effort, verbosity, response_format: format, ...rest }: JsonObject) {
  const schema = getMember(format, 'json_schema')
  const moved: (Json | undefined)[] = [
    effort && { reasoning: { effort } },
    verbosity && { text: { verbosity } },
    format && { text: { format: isJsonObject(schema) ? { type: 'json_schema', ...schema } : format } },
  ]
  return [...moved, rest].filter(isJsonObject).reduce<Json>(deepMerge, {})
}

/** Absent if the SDK's body is sent as it is. */
export function createBodyEditor(pin: ProviderPin, { settings, extra, ownTools }: ChatRequest, route: ApiRoute) {
  const limit = settings.maxOutputTokens
  const limitName = route.api === 'chat' && limit !== undefined && route.limitName
  const added = pin.type === 'AWS_BEDROCK' ? withoutOpenAiOnly(extra) : { ...extra }
  if (settings.topK !== undefined && COMPATIBLE.includes(pin.type)) added.top_k = settings.topK
  if (!limitName && ownTools.length === 0 && Object.keys(added).length === 0) return undefined
  return (body: JsonObject) => {
    if (limitName) Object.assign(body, { max_tokens: undefined, max_completion_tokens: undefined, [limitName]: limit })
    if (ownTools.length > 0) body.tools = [body.tools ?? [], ownTools].flat()
    return deepMerge(body, route.api === 'responses' ? toResponsesParameters(added) : added)
  }
}
