import { authExchange } from '@urql/exchange-auth'
import { cacheExchange, Client, CombinedError, fetchExchange, type AnyVariables, type TypedDocumentNode } from 'urql'
import { UNREACHABLE } from './reach.ts'
import { accessToken, CLIENT_HEADERS, signInAgain } from './session.ts'

export interface Problem {
  message: string
  code?: string
  fields?: { path: string; message: string }[]
  origin?: string
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof CombinedError)) return error instanceof Error ? { message: error.message } : (error as Problem)
  const [first] = error.graphQLErrors
  return first ? { ...first.extensions, message: first.message } : { message: UNREACHABLE, code: 'UNAVAILABLE' }
}

/** The server or its database is unavailable, so the same request may work in a moment. */
export const isOutage = (error: unknown) =>
  Boolean(error) && ['UNAVAILABLE', 'DISK_FULL'].includes(problemOf(error).code ?? '')

const auth = authExchange(async (utilities) => {
  let token: string | null = null
  const isSignedOut = (error: CombinedError) => problemOf(error).code === 'UNAUTHENTICATED'
  token = await accessToken().catch(() => null)
  return {
    addAuthToOperation: (operation) =>
      token ? utilities.appendHeaders(operation, { authorization: `Bearer ${token}` }) : operation,
    didAuthError: isSignedOut,
    async refreshAuth() {
      token = await accessToken(token ?? undefined)
      if (!token) signInAgain()
    },
  }
})

export const client = new Client({
  url: '/graphql',
  exchanges: [cacheExchange, auth, fetchExchange],
  // The cache only makes a page appear at once. A worker's writes never pass through it, so each query is also sent.
  requestPolicy: 'cache-and-network',
  preferGetMethod: false,
  fetchSubscriptions: true,
  fetchOptions: { headers: CLIENT_HEADERS },
})

/** Fires `change` when what is on screen may be out of date. */
export const changes = new EventTarget()
const announceChange = () => void changes.dispatchEvent(new Event('change'))
addEventListener('focus', announceChange)

/** Throws if the server refuses. Afterwards every query on screen is refetched, unless `quiet` is set. */
export async function mutate<Data, Variables extends AnyVariables>(
  document: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  { quiet = false } = {},
) {
  const { data, error } = await client.mutation(document, variables)
  if (!quiet) announceChange()
  if (error) throw error
  return data as Data
}
