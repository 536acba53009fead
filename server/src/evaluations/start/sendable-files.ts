// Refuses a job whose agent could not be sent the dataset's files.
import { badInput } from '@broks-forge/sdk/errors'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { compileBody, explainFileInText, HISTORY_VARIABLES } from '../../agents/protocols/request-body.ts'
import type { DatasetContent } from '../../datasets/items/item.ts'
import { explainUnfitForChatCompletions, explainUnfitForProvider } from '../../providers/media-types.ts'
import type { ProviderPin } from '../../providers/pin.ts'

function explainUnsendable(agent: AgentSettings, provider: ProviderPin | undefined, mediaTypes: string[]) {
  if (provider) return explainUnfitForProvider(provider, agent.model ?? '', mediaTypes)
  if (agent.protocol === 'OPENAI_CHAT') return explainUnfitForChatCompletions(mediaTypes)
  const name = ['input', ...HISTORY_VARIABLES].find((variable) => compileBody(agent).inText.has(variable))
  return name && explainFileInText(name)
}

export function requireSendableFiles(
  agent: AgentSettings,
  provider: ProviderPin | undefined,
  { files }: DatasetContent,
) {
  const fault = files && explainUnsendable(agent, provider, files.mediaTypes)
  if (fault) throw badInput(`The dataset has files. ${fault}`)
}
