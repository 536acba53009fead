// Takes a POST of {"input": …, "session": …}, and answers with the reply and the tools that it called.
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { startConversation } from './desk.mjs'

const MAX_SESSIONS = 10_000

export function createRefundDesk() {
  /** @type {Map<string, ReturnType<typeof startConversation>>} */
  const sessions = new Map()
  return http.createServer(async (request, response) => {
    response.setHeader('content-type', 'application/json')
    try {
      const { input, session, settings } =
        /** @type {{ input: string, session?: string, settings?: import('./desk.mjs').Settings }} */ (
          await json(request)
        )
      const key = session?.slice(0, 200)
      const answer = (key && sessions.get(key)) || startConversation()
      if (key) sessions.set(key, answer)
      if (sessions.size > MAX_SESSIONS) sessions.delete(sessions.keys().next().value ?? '')
      response.end(JSON.stringify(answer(input, settings)))
    } catch {
      response.writeHead(400).end(JSON.stringify({ error: 'Send {"input": "a message", "session": "an id"}.' }))
    }
  })
}
