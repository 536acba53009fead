// An agent that is only a model: its provider gets the input as chat messages.
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { withContentParts } from '../../datasets/attachments/content-parts.ts'
import { parseModelParameters } from '../../providers/calls/request.ts'
import { ONLY_INPUT } from './chat-messages.ts'
import type { Protocol } from './protocol.ts'
import { textAnswer } from '../replies/answer.ts'
import type { ToolCall } from '../replies/parsed-reply.ts'

export function modelProtocol({ model = '', parameters }: AgentSettings): Protocol {
  parseModelParameters(parameters)
  return {
    placeholders: ONLY_INPUT,
    async ask({ messages, provider }) {
      const request = { model, parameters, messages: withContentParts(messages()) }
      const { text, reasoning, toolCalls, finishReason, ...spend } = await provider().generate(request)
      // A model makes all its calls in one step.
      const together = toolCalls?.map((call, place): ToolCall => (place > 0 ? { ...call, withPrevious: true } : call))
      return textAnswer(text, spend, { format: 'Provider', reasoning, toolCalls: together, finishReason })
    },
  }
}
