import type { TadaDocumentNode } from 'gql.tada'
import { ForgeClient } from '../client/client.ts'
import { throwErrors } from '../client/http.ts'
import { badInput, systemErrorCode } from '../errors.ts'
import { startProgram } from './program.ts'

/** A document from `graphql` has its types. Plain text has none. */
type Operation<Data, Variables> = TadaDocumentNode<Data, Variables> | string

type VariablesArgument<Variables> = Variables extends unknown
  ? {} extends Variables
    ? [variables?: Variables]
    : [variables: Variables]
  : never

export interface ClientOptions {
  /** In place of FORGE_URL. */
  url?: string | undefined
  /** In place of FORGE_API_KEY. */
  apiKey?: string | undefined
}

export interface Client {
  /** Runs a query or a mutation, and gives its `data`. */
  query<Data = unknown, Variables = object>(
    operation: Operation<Data, Variables>,
    ...variables: VariablesArgument<Variables>
  ): Promise<Data>
  /** Gives the `data` of each of a subscription's events. Leaving the loop ends it. */
  subscribe<Data = unknown, Variables = object>(
    operation: Operation<Data, Variables>,
    ...variables: VariablesArgument<Variables>
  ): AsyncIterable<Data>
  /** Sends a file, and gives the id that an `uploadId` takes. */
  upload(file: string): Promise<string>
  /** Stops the temporary server, if this client started one. The end of your process does so too. */
  close(): Promise<void>
}

/** The GraphQL API. At its first call it finds a server as the CLI does, or starts a temporary one. */
export function createClient({ url, apiKey }: ClientOptions = {}): Client {
  const env = {
    ...process.env,
    ...(url !== undefined && { FORGE_URL: url }),
    ...(apiKey !== undefined && { FORGE_API_KEY: apiKey }),
  }
  // An empty setting counts as none, and the machine's owner would take its place.
  if (url === '' || apiKey === '') throw badInput(`${url === '' ? 'url' : 'apiKey'} must not be empty.`)
  let opening: ReturnType<typeof open> | undefined

  async function open() {
    const program = startProgram('connect', env)
    const { isTemporary, ...endpoint } = await program.reply
    if (isTemporary) program.hold(false)
    else await program.ended
    return { program, client: new ForgeClient(endpoint) }
  }

  async function close() {
    const closing = opening
    opening = undefined
    const { program } = (await closing?.catch(() => undefined)) ?? {}
    program?.hold(true)
    program?.stop()
    await program?.ended
  }

  /** A local server has a new token after a restart, and maybe a new port, so the next call looks for it again. */
  async function withClient<Result>(work: (client: ForgeClient) => Promise<Result>) {
    const used = (opening ??= open())
    let opened: Awaited<typeof used> | undefined
    try {
      opened = await used
      return await work(opened.client)
    } catch (error) {
      // Only a temporary server's process is still running, and that server has not moved.
      const mayHaveMoved = !opened?.program.isRunning()
      if (opening === used && mayHaveMoved && /^UN(AVAILABLE|AUTHENTICATED)$/.test(systemErrorCode(error) ?? ''))
        opening = undefined
      throw error
    }
  }

  return {
    query: (operation, ...[variables]) => withClient((client) => client.query(operation, variables as never)),
    async *subscribe(operation, ...[variables]) {
      const events = await withClient(async (client) => client.subscribe(operation, variables as never))
      for await (const event of events) {
        throwErrors(event)
        if (event.data) yield event.data
      }
    },
    upload: (file) => withClient((client) => client.upload(file)),
    close,
  }
}
