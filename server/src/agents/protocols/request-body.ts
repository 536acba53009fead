// A body template is filled as JSON, never as text, so no value can break out of its string.
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { getAtPath, isJsonObject, getMember, parseJson, stringifyJson, type Json } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { fillValue, parseTemplate, listPlaceholders, type Lookup, type Placeholder } from '@broks-forge/sdk/template'
import { UnreadableReply } from '../../platform/network/send.ts'
import { asConversation, RUN_MESSAGES } from './chat-messages.ts'
import type { AgentRequest } from './protocol.ts'

export const DEFAULT_BODY = '{"input":"{{input}}"}'

const RUN_SESSION = 'run.session'
const RUN_VARIABLES = ['run.id', RUN_SESSION, RUN_MESSAGES]

/** Undefined leaves a member out. */
type Fill = (lookUp: Lookup) => Json | undefined

const memberValue = (key: string, value: Json) => (key === 'messages' ? (asConversation(value) ?? value) : value)

function compile(node: Json, found: Placeholder[]): Fill {
  if (typeof node === 'string') {
    const template = parseTemplate(node)
    found.push(...listPlaceholders(template))
    const [only] = template
    const isSession = template.length === 1 && typeof only === 'object' && only.name === RUN_SESSION
    return (lookUp) => (isSession ? lookUp(RUN_SESSION) : fillValue(template, lookUp))
  }
  if (Array.isArray(node)) {
    const entries = node.map((entry) => compile(entry, found))
    return (lookUp) => entries.map((fill) => fill(lookUp) ?? null)
  }
  if (!isJsonObject(node)) return () => node
  const members = Object.entries(node).map(([key, value]) => [key, compile(value, found)] as const)
  return (lookUp) =>
    Object.fromEntries(
      members.flatMap(([key, fill]) => {
        const value = fill(lookUp)
        return value === undefined ? [] : [[key, memberValue(key, value)]]
      }),
    )
}

export function parseBody(body: string) {
  try {
    return parseJson(body)
  } catch (error) {
    throw badInput(`body is not JSON (${errorMessage(error)}). Placeholders go inside quotes: ${DEFAULT_BODY}`, 'body')
  }
}

export function compileBody(settings: Pick<AgentSettings, 'body' | 'model' | 'parameters' | 'session'>) {
  const { body = DEFAULT_BODY, model } = settings
  const parameters = parseJsonSetting(settings.parameters)
  function setting(name: string) {
    if (name === 'model') return model
    if (name === 'parameters') return parameters
    const key = name.startsWith('parameters.') ? name.slice('parameters.'.length) : undefined
    return key === undefined ? undefined : (getMember(parameters, key) ?? getAtPath(parameters, key.split('.')))
  }
  const placeholders: Placeholder[] = []
  const fill = compile(parseBody(body), placeholders)
  const uses = (variable: string) => placeholders.some(({ name }) => name === variable)
  if (settings.session && !uses(RUN_SESSION))
    throw badInput('session would never be sent back: the body has no {{run.session}}.', 'session')

  /** An agent that issues its own ids gets none in the first turn. */
  function sessionId({ session, uuid }: AgentRequest) {
    if (!settings.session) return session?.id ?? uuid
    if (!session || session.turn === 1 || session.issuedId !== undefined) return session?.issuedId
    throw new UnreadableReply(`No reply had a session id at ${settings.session}, so the conversation cannot go on.`)
  }
  const value = (question: AgentRequest) =>
    fill((name) => {
      if (name === 'run.id') return question.uuid
      if (name === RUN_SESSION) return sessionId(question)
      return name === RUN_MESSAGES ? question.messages() : (setting(name) ?? question.lookUp(name))
    }) ?? null
  return {
    /** Those that each item must fill. */
    placeholders: placeholders.filter(({ name }) => !RUN_VARIABLES.includes(name) && setting(name) === undefined),
    usesSession: uses(RUN_SESSION),
    sendsMessages: uses(RUN_MESSAGES),
    value,
    fill: (question: AgentRequest) => stringifyJson(value(question)),
  }
}
