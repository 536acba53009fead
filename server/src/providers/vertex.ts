// Vertex serves Google's models and Anthropic's, each under its own path and in its own format.
import { badInput } from '@broks-forge/sdk/errors'
import type { ProviderPin } from './pin.ts'
import { rootOf } from './wire.ts'

export const isVertexClaude = ({ type }: ProviderPin, model: string) =>
  type === 'GOOGLE_VERTEX' && model.startsWith('claude-')

const scopeOf = ({ cloudProject, location = 'global' }: ProviderPin) =>
  cloudProject ? `/projects/${cloudProject}/locations/${location}` : ''

export const vertexRoot = (pin: ProviderPin) => `${rootOf(pin)}${scopeOf(pin)}/publishers/google`

export function claudeRoot(pin: ProviderPin) {
  if (!pin.cloudProject) throw badInput(`Claude on Vertex needs a cloudProject. Give "${pin.name}" one.`)
  return `${rootOf(pin).replace(/\/v1beta1$/, '/v1')}${scopeOf(pin)}/publishers/anthropic/models`
}
