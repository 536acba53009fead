// Which of OpenAI's two APIs serves a model, and what it calls the limit on tokens. The name of a deployment or an alias
// tells neither, so a call is repeated the other way when the provider's error asks for that.
import { badInput } from '@broks-forge/sdk/errors'
import { parseErrorBody } from '../../platform/network/failures.ts'
import { replyText } from '../../platform/network/outbound.ts'
import { CallFailed } from '../../platform/network/send.ts'
import type { ProviderPin } from '../pin.ts'
import type { ChatRequest } from '../calls/request.ts'

export interface ApiRoute {
  api: 'chat' | 'responses'
  /** Absent where the SDK's choice stands. */
  limitName?: 'max_tokens' | 'max_completion_tokens' | undefined
}

const isOpenAi = ({ type }: ProviderPin) => type === 'OPENAI' || type === 'AZURE_OPENAI'

const RESPONSES_ONLY =
  /^(o\d+|gpt-[5-9][\d.]*)(-mini)?-(pro|codex|deep-research)(-|$)|^(codex-mini|computer-use-preview)/

/** Any server may stand behind these, so the user's spelling is the best guess. */
const ANY_SERVER = ['OPENAI', 'META_LLAMA', 'CUSTOM']

function firstRoute(pin: ProviderPin, { model, limitName }: ChatRequest): ApiRoute {
  const isNewName =
    pin.type === 'AZURE_OPENAI' || (limitName === 'max_completion_tokens' && ANY_SERVER.includes(pin.type))
  return {
    api: isOpenAi(pin) && RESPONSES_ONLY.test(model) ? 'responses' : 'chat',
    limitName: isNewName ? 'max_completion_tokens' : undefined,
  }
}

// What follows a quotation mark may be the item that was sent.
const WANTS_RESPONSES =
  /^[^"'`]*(v1\/responses|not a chat model|chatCompletion operation does not work|requested operation is unsupported)/
const WANTS_NEW_LIMIT = /^Unsupported parameter: 'max_tokens'/
const WANTS_OLD_LIMIT = /(Unrecognized request argument|Extra parameters|extra_forbidden).{0,80}max_completion_tokens/s

/** The route that the provider's error asks for, if any. */
function nextRoute(pin: ProviderPin, route: ApiRoute, error: unknown): ApiRoute | undefined {
  if (!(error instanceof CallFailed && error.reply && [400, 404, 422].includes(error.reply.status))) return undefined
  if (route.api === 'responses') {
    // A gateway may serve every model through chat completions.
    const isAbsent = error.reply.status === 404 && error.failure.errorClass === 'OTHER_HTTP'
    return isAbsent ? { ...route, api: 'chat' } : undefined
  }
  const body = replyText(error.reply)
  const { message } = parseErrorBody(body)
  if (isOpenAi(pin) && WANTS_RESPONSES.test(message)) return { ...route, api: 'responses' }
  if (WANTS_NEW_LIMIT.test(message)) return { ...route, limitName: 'max_completion_tokens' }
  return route.limitName && WANTS_OLD_LIMIT.test(body) ? { ...route, limitName: 'max_tokens' } : undefined
}

const CHAT_ONLY = ['seed', 'stopSequences', 'presencePenalty', 'frequencyPenalty'] as const

/** The job warned only of the parameters that the first route drops, so another route may not drop more. */
function refuseUnreported({ model, settings }: ChatRequest) {
  const lost = CHAT_ONLY.filter((name) => settings[name] !== undefined)
  if (lost.length > 0)
    throw badInput(`${model} needs the Responses API, which takes no ${lost.join(' or ')}. Change its parameters.`)
}

/** By model, for as long as a job holds the pin. */
const workingRoutes = new WeakMap<ProviderPin, Map<string, ApiRoute>>()

export async function withRouteFallback<T>(
  pin: ProviderPin,
  request: ChatRequest,
  call: (route: ApiRoute) => Promise<T>,
) {
  const first = firstRoute(pin, request)
  const tried: ApiRoute[] = []
  for (let route = workingRoutes.get(pin)?.get(request.model) ?? first; ;) {
    if (route.api === 'responses' && first.api === 'chat') refuseUnreported(request)
    try {
      const result = await call(route)
      if (tried.length > 0) workingRoutes.set(pin, new Map(workingRoutes.get(pin)).set(request.model, route))
      return result
    } catch (error) {
      tried.push(route)
      const next = nextRoute(pin, route, error)
      if (!next || tried.some(({ api, limitName }) => api === next.api && limitName === next.limitName)) throw error
      route = next
    }
  }
}
