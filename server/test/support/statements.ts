import { vi } from 'vitest'

/**
 * The text of every statement that a server sends to PostgreSQL while `work` runs. A worker sends statements of its
 * own, so give it a server without one: `useForge({ worker: 'none' })` or `forge.sibling()`.
 */
export async function statementsOf({ services: { pool } }, work: () => Promise<unknown>): Promise<string[]> {
  const spies = new Map()
  const watch = (client) => void (spies.has(client) || spies.set(client, vi.spyOn(client, 'query')))
  pool.on('acquire', watch)
  try {
    await work()
    return [...spies.values()].flatMap(({ mock }) => mock.calls.map(([query]) => query.text ?? query))
  } finally {
    pool.off('acquire', watch)
    for (const spy of spies.values()) spy.mockRestore()
  }
}
