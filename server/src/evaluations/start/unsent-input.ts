// Notices a request that leaves out the items' input, which makes a good agent look like a bad one.
import { compilePrompt, RUN_MESSAGES } from '@broks-forge/sdk/prompt'
import type { Version } from '../../../generated/prisma/client.ts'
import { agentSettings } from '../../agents/agents.ts'
import { ONLY_INPUT } from '../../agents/protocols/chat-messages.ts'
import { compileBody } from '../../agents/protocols/request-body.ts'
import { datasetContent, findVariableSource } from '../../datasets/items/item.ts'
import { hasConversations } from '../../datasets/items/scenario.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'

/** Says what leaves the input out. Undefined if it is sent, or if the items have none. */
export function explainUnsentInput({
  agent,
  prompt,
  dataset,
}: Record<'agent' | 'dataset', Version> & { prompt?: Version | undefined }) {
  const content = datasetContent(dataset)
  const settings = agentSettings(agent)
  const body = settings.body === undefined ? undefined : compileBody(settings)
  const inRequest = [...(body?.placeholders ?? []), ...(!body || body.sendsMessages ? ONLY_INPUT : [])]
  const sent = prompt
    ? [...inRequest.filter(({ name }) => name !== 'input'), ...compilePrompt(getPromptTemplate(prompt)).placeholders]
    : inRequest
  const isInput = (name: string) => name === RUN_MESSAGES || findVariableSource(name, content)?.from === 'input'
  const hasInput = content.inputColumn !== null || hasConversations(content)
  if (!hasInput || sent.some(({ name }) => isInput(name))) return undefined
  return `${prompt ? 'the prompt' : "the agent's body"} has no {{input}}`
}
