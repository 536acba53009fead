import { badInput } from '@broks-forge/sdk/errors'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { refusal } from '@broks-forge/sdk/schema/validation'
import type { Reply } from '../platform/outbound.ts'
import { a2a } from './a2a.ts'
import { jsonProtocol } from './json-protocol.ts'
import { langGraph } from './langgraph.ts'
import { modelProtocol } from './model-protocol.ts'
import { openAiChat } from './openai-chat.ts'
import type { Protocol } from './protocol.ts'

/** Whatever made a reply unreadable may trip the search for its usage too. */
export function usageOfFailure(protocol: Protocol, reply: Reply | undefined) {
  try {
    return reply && protocol.usageOf?.(reply)
  } catch {
    return undefined
  }
}

interface Kind {
  open(settings: AgentSettings): Protocol
  takes: (keyof AgentSettings)[]
  needsModel?: true
}

const KINDS: Record<AgentSettings['protocol'], Kind> = {
  JSON: { open: jsonProtocol, takes: ['body', 'output', 'usage', 'toolCalls', 'model', 'parameters'] },
  OPENAI_CHAT: { open: openAiChat, takes: ['model', 'parameters', 'stream'], needsModel: true },
  LANGGRAPH: { open: langGraph, takes: ['assistant', 'body', 'output', 'model', 'parameters'] },
  A2A: { open: a2a, takes: ['a2aVersion'] },
  MODEL: { open: modelProtocol, takes: ['model', 'parameters'], needsModel: true },
}

const OPTIONS = [...new Set(Object.values(KINDS).flatMap(({ takes }) => takes))]

function open(settings: AgentSettings) {
  const kind = KINDS[settings.protocol]
  const ignored = OPTIONS.filter((key) => settings[key] && !kind.takes.includes(key))
  if (ignored.length === 0) return kind.open(settings)
  const message = `would be ignored by the ${settings.protocol} protocol, which takes ${kind.takes.join(', ')}. Remove it, or choose another protocol`
  throw refusal(ignored.map((path) => ({ path, message })))
}

/** Throws for settings that no job could make work. A missing model is not one: a job may bring it. */
export const checkSettings = (settings: AgentSettings) => void open(settings)

/** Throws for settings that cannot work as they are. */
export function protocolFor(settings: AgentSettings): Protocol {
  if (KINDS[settings.protocol].needsModel && !settings.model) {
    throw badInput(
      `${settings.provider ? 'An agent with a provider' : `The ${settings.protocol} protocol`} needs a model. Set model on the agent, or on the job.`,
      'model',
    )
  }
  return open(settings)
}
