import { badInput } from '@broks-forge/sdk/errors'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { validationError } from '@broks-forge/sdk/schema/validation'
import type { Reply } from '../../platform/network/outbound.ts'
import { a2aProtocol } from './a2a.ts'
import { codeProtocol } from './code-protocol.ts'
import { createExtractor } from '../extraction.ts'
import { jsonProtocol } from './json-protocol.ts'
import { langGraphProtocol } from './langgraph.ts'
import { modelProtocol } from './model-protocol.ts'
import { openAiChatProtocol } from './openai-chat.ts'
import type { Protocol } from './protocol.ts'

/** Whatever made a reply unreadable may trip the search for its usage too. */
export function readFailedReplyUsage(protocol: Protocol, reply: Reply | undefined) {
  try {
    return reply && protocol.readReplyUsage?.(reply)
  } catch {
    return undefined
  }
}

interface ProtocolDefinition {
  open(settings: AgentSettings): Protocol
  takes: (keyof AgentSettings)[]
  needsModel?: true
}

const PROTOCOL_DEFINITIONS: Record<AgentSettings['protocol'], ProtocolDefinition> = {
  JSON: {
    open: jsonProtocol,
    takes: ['body', 'output', 'usage', 'toolCalls', 'extract', 'session', 'model', 'parameters'],
  },
  OPENAI_CHAT: { open: openAiChatProtocol, takes: ['model', 'parameters', 'stream', 'extract'], needsModel: true },
  LANGGRAPH: { open: langGraphProtocol, takes: ['assistant', 'body', 'output', 'extract', 'model', 'parameters'] },
  A2A: { open: a2aProtocol, takes: ['a2aVersion', 'extract'] },
  CODE: { open: codeProtocol, takes: ['output', 'usage', 'toolCalls', 'extract', 'model', 'parameters'] },
  MODEL: { open: modelProtocol, takes: ['model', 'parameters', 'extract'], needsModel: true },
}

const OPTIONS = [...new Set(Object.values(PROTOCOL_DEFINITIONS).flatMap(({ takes }) => takes))]

function openProtocol(settings: AgentSettings) {
  const kind = PROTOCOL_DEFINITIONS[settings.protocol]
  const ignored = OPTIONS.filter((key) => settings[key] && !kind.takes.includes(key))
  createExtractor(settings)
  if (ignored.length === 0) return kind.open(settings)
  const message = `would be ignored by this protocol (\`${settings.protocol}\` takes \`${kind.takes.join(', ')}\`). Remove it, or choose another protocol`
  throw validationError(ignored.map((path) => ({ path, message })))
}

/** Throws for settings that no job could make work. A missing model is not one: a job may bring it. */
export const checkAgentSettings = (settings: AgentSettings) => void openProtocol(settings)

/** Throws for settings that cannot work as they are. */
export function createProtocol(settings: AgentSettings): Protocol {
  if (PROTOCOL_DEFINITIONS[settings.protocol].needsModel && !settings.model) {
    throw badInput(
      `${settings.provider ? 'An agent with a provider' : `This protocol (\`${settings.protocol}\`)`} needs a model. Set the model on the agent, or on the job.`,
      'model',
    )
  }
  return openProtocol(settings)
}
