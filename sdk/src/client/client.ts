import { randomUUID } from 'node:crypto'
import { createReadStream, statSync } from 'node:fs'
import type { IncomingMessage } from 'node:http'
import path from 'node:path'
import { print } from '@0no-co/graphql.web'
import { createParser } from 'eventsource-parser'
import type { TadaDocumentNode } from 'gql.tada'
import { ForgeError } from '../errors.ts'
import { RUNNER_HEADER } from '../runner.ts'
import { readApiReply, sendRequest, throwErrors, unreachableError } from './http.ts'
import type { ApiEndpoint, ApiReply, RequestOptions } from './http.ts'

/** The server sends a ping on an idle subscription far more often than this. */
const SUBSCRIPTION_IDLE_MS = 45_000
const DELETE_IDLE_MS = 3000

/** Text is sent as it is, and has no types. */
type Operation<Data, Variables> = TadaDocumentNode<Data, Variables> | string

/** A client of Forge's API. */
export class ForgeClient {
  /** Whether Forge has replied at all, which shows that its address is right. */
  hasAnswered = false
  #endpoint: ApiEndpoint
  readonly #headers: Record<string, string> = {}
  readonly #uploadIds: string[] = []
  readonly #findAgain: (() => Promise<ApiEndpoint | undefined>) | undefined

  constructor(endpoint: ApiEndpoint, findAgain?: () => Promise<ApiEndpoint | undefined>) {
    this.#endpoint = endpoint
    this.#findAgain = findAgain
  }

  get endpoint() {
    return this.#endpoint
  }

  /** Looks for the server again, and says whether there is one. A local one has a new token, and maybe a new port, after a restart. */
  async relocate() {
    if (!this.#findAgain) return true
    const found = await this.#findAgain()
    if (found) this.#endpoint = found
    return found !== undefined
  }

  /** From now on, the jobs that it starts or resumes wait for it to make the calls to their code. */
  actAsRunner(token: string = randomUUID()) {
    this.#headers[RUNNER_HEADER] ??= token
  }

  #post<Data, Variables>(
    operation: Operation<Data, Variables>,
    variables: Variables,
    accept: string,
    options?: { idleMs: number; signal: AbortSignal | undefined },
  ) {
    const query = typeof operation === 'string' ? operation : print(operation)
    const headers = { ...this.#headers, 'content-type': 'application/json', accept }
    return sendRequest(this.#endpoint, '/graphql', { headers, body: JSON.stringify({ query, variables }), ...options })
  }

  async #read<Data>(response: IncomingMessage) {
    const reply = await readApiReply<Data>(this.#endpoint.url, response)
    this.hasAnswered ||= Boolean(reply.data ?? reply.errors?.[0]?.extensions?.code ?? reply.id)
    return reply
  }

  /** The whole response, errors included. */
  async execute<Data, Variables>(operation: Operation<Data, Variables>, variables: NoInfer<Variables>) {
    return this.#read<Data>(await this.#post(operation, variables, 'application/json'))
  }

  async query<Data, Variables>(operation: Operation<Data, Variables>, variables: NoInfer<Variables>) {
    const reply = await this.execute(operation, variables)
    throwErrors(reply)
    if (!reply.data)
      throw new ForgeError('UNAVAILABLE', `${this.#endpoint.url} did not answer as Forge would. Check FORGE_URL.`)
    return reply.data
  }

  async *subscribe<Data, Variables>(
    operation: Operation<Data, Variables>,
    variables: NoInfer<Variables>,
    signal?: AbortSignal,
  ): AsyncGenerator<ApiReply<Data>> {
    const { url } = this.#endpoint
    const response = await this.#post(operation, variables, 'text/event-stream', {
      idleMs: SUBSCRIPTION_IDLE_MS,
      signal,
    })
    if (!response.headers['content-type']?.includes('event-stream'))
      return yield await readApiReply<Data>(url, response)
    for await (const data of this.#readEvents(response)) yield JSON.parse(data) as ApiReply<Data>
  }

  async *#readEvents(response: IncomingMessage) {
    const events: string[] = []
    const parser = createParser({ onEvent: ({ event, data }) => event !== 'complete' && events.push(data) })
    try {
      for await (const text of response.setEncoding('utf8')) {
        parser.feed(text)
        yield* events.splice(0)
      }
    } catch (error) {
      throw unreachableError(this.#endpoint.url, error)
    }
  }

  /** The data of each server-sent event at an address other than GraphQL's. */
  async *streamEvents(target: string, options: RequestOptions) {
    yield* this.#readEvents(await this.request(target, options))
  }

  /** `content` is sent under the file's name, in place of what the file holds. */
  async upload(file: string, content?: string) {
    const stats = content === undefined ? statSync(file) : undefined
    const headers = stats?.isFile() ? { 'content-length': stats.size } : undefined
    const target = `/uploads?name=${encodeURIComponent(path.basename(file))}`
    const reply = await this.#read(
      await sendRequest(this.#endpoint, target, { headers, body: content ?? createReadStream(file) }),
    )
    throwErrors(reply)
    this.#uploadIds.push(reply.id as string)
    return reply.id as string
  }

  /** For a command that failed, whose files would count against the quota for an hour. */
  async deleteUploads() {
    for (const id of this.#uploadIds.splice(0)) {
      const deleting = sendRequest(this.#endpoint, `/uploads/${id}`, { method: 'DELETE', idleMs: DELETE_IDLE_MS })
      await deleting.then(
        (response) => response.resume(),
        () => {},
      )
    }
  }

  /** For an address other than GraphQL's, such as an export's. It resolves only with a success. */
  async request(target: string, options?: RequestOptions) {
    const response = await sendRequest(this.#endpoint, target, { headers: this.#headers, ...options })
    if (response.statusCode === 200 || response.statusCode === 204) return response
    throwErrors(await readApiReply(this.#endpoint.url, response))
    throw unreachableError(this.#endpoint.url, `HTTP ${response.statusCode}`)
  }
}
