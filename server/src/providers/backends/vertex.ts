// Vertex serves Google's models and Anthropic's, each under its own path and in its own format.
import { badInput } from '@broks-forge/sdk/errors'
import type { ProviderPin } from '../pin.ts'
import { providerBaseUrl } from '../calls/transport.ts'

export const isVertexClaude = ({ type }: ProviderPin, model: string) =>
  type === 'GOOGLE_VERTEX' && model.startsWith('claude-')

const projectPath = ({ cloudProject, location = 'global' }: ProviderPin) =>
  cloudProject ? `/projects/${cloudProject}/locations/${location}` : ''

export const vertexRoot = (pin: ProviderPin) => `${providerBaseUrl(pin)}${projectPath(pin)}/publishers/google`

export function claudeRoot(pin: ProviderPin) {
  if (!pin.cloudProject)
    throw badInput(`Claude on Vertex needs a cloud project (\`cloudProject\`). Give "${pin.name}" one.`)
  return `${providerBaseUrl(pin).replace(/\/v1beta1$/, '/v1')}${projectPath(pin)}/publishers/anthropic/models`
}
