// All that Forge asks of an agent: take a POST of {"input": …} and answer {"output": …}.
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { answer, untraced } from './agent.mjs'

/**
 * Optional settings, with which one program stands in for several builds.
 * @typedef {object} Serving
 * @property {number} [msPerWord] A pause for each word of the question, as a model would take.
 * @property {number} [capacity] How many questions it works on at once. Further ones get a 503.
 */

/** @param {string} text */
const wordsIn = (text) => text.split(/\s+/).length

const AGENT = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'calculator' }

class Busy extends Error {}

/** @param {(request: http.IncomingMessage) => import('./agent.mjs').Step} stepFor Gives what records a request's steps. */
export function createCalculator(stepFor = () => untraced) {
  let busy = 0
  return http.createServer(async (request, response) => {
    /** @param {number} status @param {object} body */
    const reply = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
    try {
      const { input, conversation, settings } =
        /** @type {{ input: string, conversation?: string, settings?: Serving & import('./agent.mjs').Settings }} */ (
          await json(request)
        )
      if (input.length > 2000) return reply(413, { error: 'The question is too long.' })
      // Each job is a conversation of its own, unless the body divides it further.
      const thread = [request.headers['x-forge-job-id'], conversation].join(' ').trim().slice(0, 200)
      const output = await stepFor(request)('invoke_agent calculator', AGENT, async ({ step }) => {
        if (busy >= (settings?.capacity ?? Infinity)) throw new Busy('Every worker is busy.')
        busy++
        try {
          const pauseMs = Math.min((settings?.msPerWord ?? 0) * wordsIn(input), 5000)
          if (pauseMs) await step('pause', {}, () => sleep(pauseMs))
          return await answer(step, input, thread, settings)
        } finally {
          busy--
        }
      })
      reply(200, { output, usage: { input_tokens: wordsIn(input), output_tokens: wordsIn(output) } })
    } catch (error) {
      if (error instanceof Busy) reply(503, { error: error.message })
      else reply(400, { error: 'Send {"input": "a question"}.' })
    }
  })
}
