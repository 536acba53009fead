// All that Forge asks of an agent: take a POST of {"input": …} and answer {"output": …}.
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { solve } from './solve.mjs'

/**
 * Optional settings, with which one program stands in for several builds.
 * @typedef {object} Serving
 * @property {number} [msPerWord] A pause for each word of the question, as a model would take.
 * @property {number} [capacity] How many questions it works on at once. Further ones get a 503.
 */

/** @param {string} text */
const wordsIn = (text) => text.split(/\s+/).length

export function createCalculator() {
  let busy = 0
  return http.createServer(async (request, response) => {
    /** @param {number} status @param {object} body */
    const answer = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
    try {
      const { input, settings } =
        /** @type {{ input: string, settings?: Serving & import('./solve.mjs').Settings }} */ (await json(request))
      if (input.length > 2000) return answer(413, { error: 'The question is too long.' })
      if (busy >= (settings?.capacity ?? Infinity)) return answer(503, { error: 'Every worker is busy.' })
      const output = solve(input, settings)
      busy++
      if (settings?.msPerWord) await sleep(Math.min(settings.msPerWord * wordsIn(input), 5000))
      busy--
      answer(200, { output, usage: { input_tokens: wordsIn(input), output_tokens: wordsIn(output) } })
    } catch {
      answer(400, { error: 'Send {"input": "a question"}.' })
    }
  })
}
