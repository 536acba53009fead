// promptfoo's ids of models, as Forge's providers.
import { formatList } from '@broks-forge/sdk/format'
import type { ProviderType } from '@broks-forge/sdk/schema/provider'
import type { Provider } from '../config/providers.ts'
import type { Vars } from '../config/template.ts'
import type { Reading } from '../config/reading.ts'
import { createNamer } from '../names.ts'
import { LeftOver, quote } from '../report.ts'
import { isRecord } from '../runtime/assertion.ts'
import { convertEnvTags, refuseTemplates } from './settings.ts'
import { toOpenAiTools } from './tools.ts'

type Service = [type: ProviderType, keyVariable?: string | undefined, url?: string]

const DASHSCOPE: Service = ['CUSTOM', 'DASHSCOPE_API_KEY', 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1']

const SERVICES = new Map(
  Object.entries<Service>({
    openai: ['OPENAI', 'OPENAI_API_KEY'],
    anthropic: ['ANTHROPIC', 'ANTHROPIC_API_KEY'],
    azure: ['AZURE_OPENAI', 'AZURE_API_KEY'],
    azureopenai: ['AZURE_OPENAI', 'AZURE_API_KEY'],
    bedrock: ['AWS_BEDROCK'],
    vertex: ['GOOGLE_VERTEX', 'VERTEX_API_KEY'],
    google: ['GOOGLE_GEMINI', 'GOOGLE_API_KEY'],
    cohere: ['COHERE', 'COHERE_API_KEY'],
    mistral: ['MISTRAL', 'MISTRAL_API_KEY'],
    groq: ['GROQ', 'GROQ_API_KEY'],
    openrouter: ['OPENROUTER', 'OPENROUTER_API_KEY'],
    deepseek: ['DEEPSEEK', 'DEEPSEEK_API_KEY'],
    huggingface: ['HUGGINGFACE', 'HF_TOKEN'],
    hf: ['HUGGINGFACE', 'HF_TOKEN'],
    palm: ['GOOGLE_GEMINI', 'GOOGLE_API_KEY'],
    ollama: ['OLLAMA'],
    llamaapi: ['META_LLAMA', 'LLAMA_API_KEY', 'https://api.llama.com/compat/v1'],
    xai: ['CUSTOM', 'XAI_API_KEY', 'https://api.x.ai/v1'],
    perplexity: ['CUSTOM', 'PERPLEXITY_API_KEY', 'https://api.perplexity.ai'],
    togetherai: ['CUSTOM', 'TOGETHER_API_KEY', 'https://api.together.xyz/v1'],
    cerebras: ['CUSTOM', 'CEREBRAS_API_KEY', 'https://api.cerebras.ai/v1'],
    fireworks: ['CUSTOM', 'FIREWORKS_API_KEY', 'https://api.fireworks.ai/inference/v1'],
    hyperbolic: ['CUSTOM', 'HYPERBOLIC_API_KEY', 'https://api.hyperbolic.xyz/v1'],
    nscale: ['CUSTOM', 'NSCALE_SERVICE_TOKEN', 'https://inference.api.nscale.com/v1'],
    cometapi: ['CUSTOM', 'COMETAPI_KEY', 'https://api.cometapi.com/v1'],
    aimlapi: ['CUSTOM', 'AIML_API_KEY', 'https://api.aimlapi.com/v1'],
    truefoundry: ['CUSTOM', 'TRUEFOUNDRY_API_KEY', 'https://llm-gateway.truefoundry.com'],
    github: ['CUSTOM', 'GITHUB_TOKEN', 'https://models.github.ai/inference'],
    moonshot: ['CUSTOM', 'MOONSHOT_API_KEY', 'https://api.moonshot.ai/v1'],
    minimax: ['CUSTOM', 'MINIMAX_API_KEY', 'https://api.minimax.io/v1'],
    atlascloud: ['CUSTOM', 'ATLASCLOUD_API_KEY', 'https://api.atlascloud.ai/v1'],
    orcarouter: ['CUSTOM', 'ORCAROUTER_API_KEY', 'https://api.orcarouter.ai/v1'],
    ...Object.fromEntries(['alibaba', 'alicloud', 'aliyun', 'dashscope'].map((name) => [name, DASHSCOPE])),
    litellm: ['CUSTOM', undefined, 'http://localhost:4000'],
    localai: ['CUSTOM', undefined, 'http://localhost:8080/v1'],
    docker: ['CUSTOM', undefined, 'http://localhost:12434/engines/v1'],
  }),
)

const TEXT_API = /^(chat|messages|responses|converse|completion|embeddings?|moderation):/
const OTHER_API =
  /^(image|video|audio|voice|live|realtime|assistant|agents?|foundry-agent|chatkit|codex[\w-]*|claude-(agent-sdk|code)|transcription|kb|knowledge-base|[a-z]+-(generation|classification|similarity|extraction))(:|$)/

const CONNECTION =
  /^(apiKey(Envar|Required)?|api(BaseUrl|Host|Version)|headers|organization|region|projectId|accessKeyId|secretAccessKey|sessionToken|model|deploymentName)$/
/** They only tell promptfoo how to make or to show the call. */
const HINTS = /^(inferenceModelType|isReasoningModel|anthropic_version|showThinking|maxRetries|stream|debug)$/
const PARAMETERS =
  /^(temperature|top_?[pk]|seed|stop(_?sequences)?|(presence|frequency)_?penalty|max_?(completion_|output_?|new_)?tokens|max_gen_len|tool_?choice|response_format|reasoning_effort|verbosity|thinking|think|parallel_tool_calls|num_(ctx|predict)|service_tier|user|metadata|search_\w+|web_search_options)$/i
const RENAMED = new Map(
  Object.entries({
    maxTokens: 'max_tokens',
    max_output_tokens: 'max_tokens',
    max_new_tokens: 'max_tokens',
    max_gen_len: 'max_tokens',
    top_k: 'topK',
    stop_sequences: 'stop',
  }),
)

function toParameters({ generationConfig, inferenceConfig, passthrough, ...config }: Vars) {
  const flat = Object.entries(Object.assign(config, generationConfig, inferenceConfig) as Vars)
  const given = flat.filter(([key]) => !CONNECTION.test(key) && !HINTS.test(key))
  const entries = given.flatMap(([key, value]) => {
    if (key === 'tools') return [[key, toOpenAiTools(value)]]
    return PARAMETERS.test(key) ? [[RENAMED.get(key) ?? key, value]] : []
  })
  return {
    parameters: { ...Object.fromEntries(entries), ...(isRecord(passthrough) && passthrough) } as Vars,
    unknown: given.map(([key]) => key).filter((key) => key !== 'tools' && !PARAMETERS.test(key)),
  }
}

function toConnection(prefix: string, [type, keyVariable, defaultUrl]: Service, config: Vars, env: Vars) {
  const fromEnv = (name: unknown) => name && convertEnvTags(`{{env.${String(name)}}}`, env)
  const { apiHost, apiVersion, apiKeyEnvar, apiKeyRequired, organization } = config
  const headers = organization ? { 'OpenAI-Organization': organization, ...(config.headers as Vars) } : config.headers
  const setUrl = [`${prefix.toUpperCase()}_BASE_URL`, `${prefix.toUpperCase()}_API_BASE_URL`].find(
    (name) => name in env,
  )
  const host = apiHost ?? (type === 'AZURE_OPENAI' ? fromEnv('AZURE_API_HOST') : undefined)
  const hostUrl = host && `https://${String(host).replace(/^https?:\/\//, '')}${type === 'OPENAI' ? '/v1' : ''}`
  const base = config.apiBaseUrl ?? fromEnv(setUrl) ?? hostUrl ?? defaultUrl
  const url = type === 'AZURE_OPENAI' && apiVersion ? `${String(base)}?api-version=${String(apiVersion)}` : base
  const apiKey = config.apiKey ?? (apiKeyRequired === false ? undefined : fromEnv(apiKeyEnvar ?? keyVariable))
  if (type === 'GOOGLE_VERTEX') return { type, url, apiKey, cloudProject: config.projectId, location: config.region }
  if (type !== 'AWS_BEDROCK') return { type, url, apiKey, headers }
  const { region = 'us-east-1', sessionToken } = config
  if (apiKey) return { type, region, apiKey }
  const { accessKeyId = fromEnv('AWS_ACCESS_KEY_ID'), secretAccessKey = fromEnv('AWS_SECRET_ACCESS_KEY') } = config
  return { type, region, accessKeyId, secretAccessKey, sessionToken }
}

/** Where each type answers as OpenAI does. Null if that is at the URL which it is given. */
const COMPATIBLE_URLS: Partial<Record<ProviderType, string | null>> = {
  OPENAI: 'https://api.openai.com/v1',
  ANTHROPIC: 'https://api.anthropic.com/v1',
  GOOGLE_GEMINI: 'https://generativelanguage.googleapis.com/v1beta/openai',
  MISTRAL: 'https://api.mistral.ai/v1',
  GROQ: 'https://api.groq.com/openai/v1',
  OPENROUTER: 'https://openrouter.ai/api/v1',
  DEEPSEEK: 'https://api.deepseek.com',
  OLLAMA: 'http://localhost:11434/v1',
  META_LLAMA: null,
  CUSTOM: null,
}

export interface Model {
  provider: string
  model: string
  parameters?: Vars | undefined
}

/** Gathers the `providers` of the `forge.yaml`. */
export class ModelProviders {
  readonly #names = new Map<string, string>()
  readonly #name = createNamer('-')
  readonly #reading: Reading

  constructor(reading: Reading) {
    this.#reading = reading
  }

  /** A setting that Forge lacks is left over, and `blockers` are those of the tests that it bears on. */
  convert(provider: Provider, blockers?: string[]): Model {
    const { source, report } = this.#reading
    const env = { ...this.#reading.env, ...provider.env }
    const [, prefix = '', rest = ''] = /^([^:]*):?(.*)$/.exec(convertEnvTags(provider.id, env)) ?? []
    const service = SERVICES.get(prefix)
    if (!service || OTHER_API.test(rest)) throw new LeftOver(`Forge has no provider like ${quote(provider.id)}.`)
    const known = Object.entries(provider.config).map(([key, value]) => [
      key,
      /^(tools|response_format)$/.test(key) ? source.loadAll(value) : value,
    ])
    const config = convertEnvTags(Object.fromEntries(known) as Vars, env)
    const model = `${rest}:`.replace(TEXT_API, '').slice(0, -1) || config.model || config.deploymentName
    if (!model) throw new LeftOver(`The provider ${quote(provider.id)} names no model.`)

    const { parameters, unknown } = toParameters(config)
    if (unknown.length > 0)
      report.leaveOver(provider.place, `Forge has no setting like ${formatList(unknown)}.`, blockers)
    const fixed = refuseTemplates({ connection: toConnection(prefix, service, config, env), parameters })
    const key = JSON.stringify(fixed.connection)
    if (!this.#names.has(key)) this.#names.set(key, this.#name(prefix))
    const hasParameters = Object.keys(parameters).length > 0
    return { provider: this.#names.get(key) as string, model: String(model), ...(hasParameters && { parameters }) }
  }

  /** How a scorer calls the model itself. */
  toEndpoint({ provider, model, parameters = {} }: Model) {
    const { type, url, apiKey, headers } = this.list((name) => name === provider)[0] as Vars
    const usual = COMPATIBLE_URLS[type as ProviderType]
    const isCompatible = usual !== undefined && !(url && (type === 'ANTHROPIC' || type === 'GOOGLE_GEMINI'))
    if (!isCompatible) throw new LeftOver(`A scorer must ask the grader here, and cannot call ${String(type)}.`)
    const base = url && type === 'OLLAMA' ? `${String(url)}/v1` : (url ?? usual)
    const common = Object.entries(parameters).filter(([key]) =>
      /^(temperature|seed|max_\w+|reasoning_effort)$/.test(key),
    )
    return { url: base, model, apiKey, headers, parameters: common.length > 0 ? Object.fromEntries(common) : undefined }
  }

  /** Only those that `isUsed`, as each asks for a key. */
  list(isUsed: (name: string) => boolean) {
    return [...this.#names]
      .filter(([, name]) => isUsed(name))
      .map(([key, name]) => ({ name, ...(JSON.parse(key) as Vars) }))
  }
}
