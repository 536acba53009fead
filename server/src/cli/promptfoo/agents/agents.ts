// A config's providers, as the agents of a `forge.yaml`.
import { truncate } from '@broks-forge/sdk/format'
import { slugify } from '@broks-forge/sdk/text'
import { RAW_ANSWER, RAW_ANSWER_WITH_REASONING } from '@broks-forge/sdk/schema/agent'
import type { Provider } from '../config/providers.ts'
import { JAVASCRIPT_FILE, parseReference } from '../config/source.ts'
import type { Vars } from '../config/template.ts'
import type { Reading } from '../config/reading.ts'
import { createNamer, toIdentifier } from '../names.ts'
import { LeftOver, quote } from '../report.ts'
import { AGENTS_FILE, formatValue, withEnvReads, type Scripts } from '../scripts.ts'
import { convertHttpProvider, type HttpTools } from './http.ts'
import type { ModelProviders } from './models.ts'
import { convertEnvTags, refuseTemplates } from './settings.ts'

export interface Agent {
  settings: Vars
  /** For an agent that is code: its line in the file of agents. */
  code?: string
  /** It may say itself how long a call took. */
  reportsLatency?: boolean
}

/** promptfoo puts no reasoning before these models' answers, unless it is told to. */
const HIDES_REASONING = /^(azure|azureopenai|google|palm|vertex|mistral|cohere):(?!claude)/

/** Metrics and scorers grade `reply`, which is promptfoo's output. Only scorers read the other values. */
export function withScorerValues({ settings, code }: Agent) {
  const more = code
    ? { response: '$.provider_response' }
    : settings.provider || settings.output
      ? {}
      : { value: '$.output' }
  return { ...settings, extract: { ...(settings.extract as Vars), ...more } }
}

export const createUrlAgent = (url: string): Agent => ({
  settings: { name: 'agent', url, extract: { reply: RAW_ANSWER } },
})

/** A program's arguments may be quoted. */
const splitCommand = (command: string) =>
  [...command.matchAll(/"([^"]*)"|'([^']*)'|[^\s"']+/g)].map(([word, double, single]) => double ?? single ?? word)

function toCode({ id, config, env }: Provider, reading: Reading, scripts: Scripts) {
  if (id === 'echo') return 'echoProvider'
  const { file, name = 'call_api', isCode } = parseReference(id.replace(/^python:/, ''))
  if (!id.startsWith('exec:') && (!isCode || /^(?!file:|python:)[\w-]{2,}:/.test(id))) return undefined
  const settings = refuseTemplates(convertEnvTags(reading.source.loadAll(config), { ...reading.env, ...env }))
  const options = formatValue({ id, config: withEnvReads(settings as Vars) })
  if (id.startsWith('exec:'))
    return `execProvider(${formatValue(splitCommand(id.slice('exec:'.length)))}, ${scripts.formatPath('.')}, ${options})`
  if (JAVASCRIPT_FILE.test(file)) return `javascriptProvider(${scripts.formatImport(file)}, ${options})`
  if (file.endsWith('.py')) return `pythonProvider(${scripts.formatResolve(file)}, ${formatValue(name)}, ${options})`
  throw new LeftOver(`Forge has no provider like ${quote(id)}.`)
}

export function convertAgents(
  providers: Provider[],
  reading: Reading,
  { models, ...tools }: HttpTools & { models: ModelProviders },
) {
  const [nameAgent, nameExport] = [createNamer('-'), createNamer('_')]

  function convert(provider: Provider): Agent {
    const { id, label } = provider
    const isHttp = /^https?(:|$)/.test(id)
    const name = nameAgent(slugify(truncate(label ?? (isHttp ? 'http' : id.replace(/^file:\/\//, '')), 80)) || 'agent')
    const code = isHttp ? convertHttpProvider(provider, reading, tools) : toCode(provider, reading, tools.scripts)
    if (typeof code === 'object') return { settings: { name, ...code } }
    if (code !== undefined) {
      const exported = nameExport(toIdentifier(name))
      return {
        settings: { name, module: `./${AGENTS_FILE}#${exported}`, output: '$.output', extract: { reply: '$.output' } },
        code: `exports.${exported} = createAgent(columns, ${code})`,
        reportsLatency: !/^(echo$|exec:)/.test(id),
      }
    }
    if (/:(embeddings?|moderation):/.test(id)) throw new LeftOver(`${quote(id)} gives no answers to grade.`)
    // promptfoo sends these a temperature of 0 unless it is told another.
    const defaults = /^(openai|anthropic):/.test(id) && !provider.config.thinking ? { temperature: 0 } : {}
    const model = models.convert({ ...provider, config: { ...defaults, ...provider.config } })
    const { showThinking = !HIDES_REASONING.test(id) } = provider.config
    return { settings: { name, ...model, extract: { reply: showThinking ? RAW_ANSWER_WITH_REASONING : RAW_ANSWER } } }
  }

  return providers.flatMap((provider) => reading.report.attempt(provider.place, () => convert(provider)) ?? [])
}
