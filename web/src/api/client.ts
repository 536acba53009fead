import { authExchange } from '@urql/exchange-auth'
import {
  cacheExchange,
  Client,
  CombinedError,
  fetchExchange,
  mapExchange,
  type AnyVariables,
  type TypedDocumentNode,
} from 'urql'
import { UNREACHABLE_MESSAGE } from './fetch-server.ts'
import { rewordError, rewordFields } from './screen-wording.ts'
import { refusalExchange } from './refusals.ts'
import { getAccessToken, CLIENT_HEADERS, redirectToSignIn } from './session.ts'

export interface ApiError {
  message: string
  code?: string
  fields?: { path: string; message: string }[]
  origin?: string
}

export function readError(error: unknown): ApiError {
  if (!(error instanceof CombinedError))
    return error instanceof Error ? { message: error.message } : (error as ApiError)
  const [first] = error.graphQLErrors
  return first ? { ...first.extensions, message: first.message } : { message: UNREACHABLE_MESSAGE, code: 'UNAVAILABLE' }
}

/** `getLabel` names a field by its path, where a form knows better than the usual labels. */
export function toApiError(error: unknown, getLabel?: (path: string) => string): ApiError {
  const read = readError(error)
  return read.code ? { ...read, message: rewordError(read.message, read.fields, getLabel) } : read
}

const screenWording = mapExchange({
  onResult: (result) => (result.data ? { ...result, data: rewordFields(result.data) } : result),
})

/** The server or its database is unavailable, so the same request may work in a moment. */
export const isServerUnavailable = (error: unknown) =>
  Boolean(error) && ['UNAVAILABLE', 'DISK_FULL'].includes(toApiError(error).code ?? '')

const auth = authExchange(async (utilities) => {
  const isSignedOut = (error: CombinedError) => toApiError(error).code === 'UNAUTHENTICATED'
  let token = await getAccessToken().catch(() => null)
  return {
    addAuthToOperation: (operation) =>
      token ? utilities.appendHeaders(operation, { authorization: `Bearer ${token}` }) : operation,
    didAuthError: isSignedOut,
    async refreshAuth() {
      token = await getAccessToken(token ?? undefined)
      if (!token) redirectToSignIn()
    },
  }
})

export const client = new Client({
  url: '/graphql',
  exchanges: [cacheExchange, screenWording, refusalExchange, auth, fetchExchange],
  // The cache only makes a page appear at once. A worker's writes never pass through it, so each query is also sent.
  requestPolicy: 'cache-and-network',
  preferGetMethod: false,
  fetchSubscriptions: true,
  fetchOptions: { headers: CLIENT_HEADERS },
})

/** Fires `change` when what is on screen may be out of date. */
export const staleEvents = new EventTarget()
export const notifyStale = () => void staleEvents.dispatchEvent(new Event('change'))
addEventListener('focus', notifyStale)

/** Throws if the server refuses. Afterwards every query on screen is refetched, unless `quiet` is set. */
export async function mutate<Data, Variables extends AnyVariables>(
  document: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  { quiet = false } = {},
) {
  const { data, error } = await client.mutation(document, variables)
  if (!quiet) notifyStale()
  if (error) throw error
  return data as Data
}
