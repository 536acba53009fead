// A body template is filled as JSON, never as text, so no value can break out of its string.
import { hasAttachments } from '@broks-forge/sdk/attachments'
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { getAtPath, isJsonObject, getMember, parseJson, stringifyJson, type Json } from '@broks-forge/sdk/json'
import { RUN_MESSAGES } from '@broks-forge/sdk/prompt'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { fillValue, parseTemplate, listPlaceholders, type Lookup, type Placeholder } from '@broks-forge/sdk/template'
import { withContentParts, type WritePart } from '../../datasets/attachments/content-parts.ts'
import { UnreadableReply } from '../../platform/network/send.ts'
import { asConversation } from './chat-messages.ts'
import type { AgentRequest } from './protocol.ts'
import { toUiMessages } from './ui-messages.ts'

export const DEFAULT_BODY = '{"input":"{{input}}"}'

const RUN_SESSION = 'run.session'
const RUN_UI_MESSAGES = 'run.uiMessages'
/** Each gives the conversation so far. */
export const HISTORY_VARIABLES = [RUN_MESSAGES, RUN_UI_MESSAGES]
const RUN_VARIABLES = ['run.id', RUN_SESSION, ...HISTORY_VARIABLES]

/** Undefined leaves a member out. */
type Fill = (lookUp: Lookup) => Json | undefined

const memberValue = (key: string, value: Json) => (key === 'messages' ? (asConversation(value) ?? value) : value)

export const explainFileInText = (name: string) =>
  `The agent's body has {{${name}}} inside a longer text, which cannot hold a file. Make it a value by itself, and put the words in a prompt.`

/** `inText` gathers the variables that are only a part of their string. */
function compile(node: Json, found: Placeholder[], inText: Set<string>): Fill {
  if (typeof node === 'string') {
    const template = parseTemplate(node)
    found.push(...listPlaceholders(template))
    if (template.length > 1) for (const { name } of listPlaceholders(template)) inText.add(name)
    const [only] = template
    const isSession = template.length === 1 && typeof only === 'object' && only.name === RUN_SESSION
    return (lookUp) => (isSession ? lookUp(RUN_SESSION) : fillValue(template, lookUp))
  }
  if (Array.isArray(node)) {
    const entries = node.map((entry) => compile(entry, found, inText))
    return (lookUp) => entries.map((fill) => fill(lookUp) ?? null)
  }
  if (!isJsonObject(node)) return () => node
  const members = Object.entries(node).map(([key, value]) => [key, compile(value, found, inText)] as const)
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

/** With `hasThread`, the agent remembers a conversation although the body names no session. */
export function compileBody(
  settings: Pick<AgentSettings, 'body' | 'model' | 'parameters' | 'session'>,
  { hasThread = false, writePart }: { hasThread?: boolean; writePart?: WritePart } = {},
) {
  const { body = DEFAULT_BODY, model } = settings
  const parameters = parseJsonSetting(settings.parameters)
  function setting(name: string) {
    if (name === 'model') return model
    if (name === 'parameters') return parameters
    const key = name.startsWith('parameters.') ? name.slice('parameters.'.length) : undefined
    return key === undefined ? undefined : (getMember(parameters, key) ?? getAtPath(parameters, key.split('.')))
  }
  const placeholders: Placeholder[] = []
  const inText = new Set<string>()
  const fill = compile(parseBody(body), placeholders, inText)
  const uses = (variable: string) => placeholders.some(({ name }) => name === variable)
  if (settings.session && !uses(RUN_SESSION))
    throw badInput('session would never be sent back: the body has no {{run.session}}.', 'session')

  /** An agent that issues its own ids gets none in the first turn. */
  function sessionId({ session, uuid }: AgentRequest) {
    if (!settings.session) return session?.id ?? uuid
    if (!session || session.turn === 1 || session.issuedId !== undefined) return session?.issuedId
    throw new UnreadableReply(`No reply had a session id at ${settings.session}, so the conversation cannot go on.`)
  }
  const sendsMessages = HISTORY_VARIABLES.some(uses)
  const hasHistory = hasThread || uses(RUN_SESSION) || sendsMessages
  function lookUp(question: AgentRequest, name: string) {
    if (HISTORY_VARIABLES.includes(name)) return question.messages()
    return setting(name) ?? (name === 'input' && hasHistory ? question.newInput : undefined) ?? question.lookUp(name)
  }
  const value = (question: AgentRequest) =>
    fill((name) => {
      if (name === 'run.id') return question.uuid
      if (name === RUN_SESSION) return sessionId(question)
      const found = lookUp(question, name)
      if (inText.has(name) && hasAttachments(found)) throw badInput(explainFileInText(name), 'body')
      if (name === RUN_UI_MESSAGES) return toUiMessages(question.messages(), question.session?.id ?? question.uuid)
      return found === undefined ? found : withContentParts(found, writePart)
    }) ?? null
  return {
    /** Those that each item must fill. */
    placeholders: placeholders.filter(({ name }) => !RUN_VARIABLES.includes(name) && setting(name) === undefined),
    inText,
    usesSession: uses(RUN_SESSION),
    sendsMessages,
    value,
    fill: (question: AgentRequest) => stringifyJson(value(question)),
  }
}
