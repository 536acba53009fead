// A body template is filled as JSON, never as text, so no value can break out of its string.
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { getAtPath, isJsonObject, getMember, parseJson, stringifyJson, type Json } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { fillValue, parseTemplate, listPlaceholders, type Lookup, type Placeholder } from '@broks-forge/sdk/template'
import { asConversation } from './chat-messages.ts'

export const DEFAULT_BODY = '{"input":"{{input}}"}'

/** Gives each run a session of its own, where an agent keeps a memory by session. */
const RUN_ID = 'run.id'

type Fill = (lookUp: Lookup) => Json

const memberValue = (key: string, value: Json) => (key === 'messages' ? (asConversation(value) ?? value) : value)

function compile(node: Json, found: Placeholder[]): Fill {
  if (typeof node === 'string') {
    const template = parseTemplate(node)
    found.push(...listPlaceholders(template))
    return (lookUp) => fillValue(template, lookUp)
  }
  if (Array.isArray(node)) {
    const entries = node.map((entry) => compile(entry, found))
    return (lookUp) => entries.map((fill) => fill(lookUp))
  }
  if (!isJsonObject(node)) return () => node
  const members = Object.entries(node).map(([key, value]) => [key, compile(value, found)] as const)
  return (lookUp) => Object.fromEntries(members.map(([key, fill]) => [key, memberValue(key, fill(lookUp))]))
}

export function parseBody(body: string) {
  try {
    return parseJson(body)
  } catch (error) {
    throw badInput(`body is not JSON (${errorMessage(error)}). Placeholders go inside quotes: ${DEFAULT_BODY}`, 'body')
  }
}

export function compileBody(settings: Pick<AgentSettings, 'body' | 'model' | 'parameters'>) {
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
  const value = (lookUp: Lookup, uuid?: string) =>
    fill((name) => (name === RUN_ID ? uuid : (setting(name) ?? lookUp(name))))
  return {
    /** Those that each item must fill. */
    placeholders: placeholders.filter(({ name }) => name !== RUN_ID && setting(name) === undefined),
    value,
    fill: (lookUp: Lookup, uuid?: string) => stringifyJson(value(lookUp, uuid)),
  }
}
