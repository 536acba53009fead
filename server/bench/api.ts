// The rig's HTTP API, as a script with a key calls it.
import { pipeline } from 'node:stream/promises'
import { sink } from './database.ts'

export function apiAt(origin: string, key: string) {
  const authorization = `Bearer ${key}`

  async function post<Reply>(target: string, body: string | Blob, type: string) {
    const headers = { authorization, 'content-type': type }
    const response = await fetch(origin + target, { method: 'POST', body, headers })
    const reply = (await response.json()) as Reply & { errors?: { message: string }[] }
    if (reply.errors) throw new Error(reply.errors[0]?.message)
    return reply
  }
  return {
    origin,
    authorization,
    post,
    query: async <Data>(query: string) =>
      (await post<{ data: Data }>('/graphql', JSON.stringify({ query }), 'application/json')).data,
    /** Reads an export to its end, and keeps nothing. */
    async save(id: string, format: string) {
      const response = await fetch(`${origin}/exports/${id}?format=${format}`, { headers: { authorization } })
      if (!response.ok || !response.body) throw new Error(await response.text())
      await pipeline(response.body, sink())
    },
  }
}
