// Passes the open connections of a job that has stopped calling to the next job that would have made the same ones.
import type { ProxyConfig } from '@broks-forge/sdk/network/proxy-rules'
import type { AllowedTarget } from './address-rules.ts'
import { createOutboundClient, type OutboundClient, type OutboundRequest } from './outbound.ts'

interface Borrower {
  /** Connections never pass from one tenant to another. */
  tenant: string
  connections: number
  allowed(): readonly AllowedTarget[]
}

interface Entry {
  client: OutboundClient
  borrower: Borrower
  /** The terms on which all its connections were made. Null if they have changed meanwhile. */
  terms: string | null
}

const formatTerms = ({ tenant, connections, allowed }: Borrower) => JSON.stringify([tenant, connections, allowed()])

/** A client has one borrower at a time. The guard checks only new connections, so the next must be allowed the same targets. */
export class OutboundClients {
  readonly #proxy: ProxyConfig | undefined
  /** Oldest first. */
  readonly #idle: { entry: Entry; since: number }[] = []

  constructor(proxy: ProxyConfig | undefined) {
    this.#proxy = proxy
  }

  /** Takes a client at the first call, and again at the first after each `release`. */
  borrow(borrower: Borrower) {
    let entry: Entry | undefined
    return {
      send: (request: OutboundRequest) => (entry ??= this.#take(borrower)).client.send(request),
      release: () => {
        if (entry) this.#idle.push({ entry, since: performance.now() })
        entry = undefined
      },
    }
  }

  #take(borrower: Borrower): Entry {
    const terms = formatTerms(borrower)
    const index = this.#idle.findLastIndex(({ entry }) => entry.terms === terms)
    const [idle] = index < 0 ? [] : this.#idle.splice(index, 1)
    if (idle) return Object.assign(idle.entry, { borrower })
    function readAllowed() {
      if (formatTerms(entry.borrower) !== entry.terms) entry.terms = null
      return entry.borrower.allowed()
    }
    const entry: Entry = {
      borrower,
      terms,
      client: createOutboundClient(readAllowed, this.#proxy, borrower.connections),
    }
    return entry
  }

  async closeIdle(idleForMs: number) {
    const now = performance.now()
    const expired = this.#idle.splice(0, this.#idle.findLastIndex(({ since }) => now - since >= idleForMs) + 1)
    await Promise.all(expired.map(({ entry }) => entry.client.close()))
  }
}

export type BorrowedClient = ReturnType<OutboundClients['borrow']>
