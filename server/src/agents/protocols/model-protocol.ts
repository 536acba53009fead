// An agent that is only a model: its provider gets the input as chat messages.
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseModelParameters } from '../../providers/calls/request.ts'
import { ONLY_INPUT } from './chat-messages.ts'
import type { Protocol } from './protocol.ts'
import { textAnswer } from '../replies/answer.ts'

export function modelProtocol({ model = '', parameters }: AgentSettings): Protocol {
  parseModelParameters(parameters)
  return {
    placeholders: ONLY_INPUT,
    async ask({ messages, provider }) {
      const request = { model, parameters, messages: messages() }
      const { text, reasoning, toolCalls, finishReason, ...spend } = await provider().generate(request)
      return textAnswer(text, spend, { format: 'Provider', reasoning, toolCalls, finishReason })
    },
  }
}
