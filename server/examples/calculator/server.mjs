// All that Forge asks of an agent: take a POST of {"input": …} and answer {"output": …}.
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { solve } from './solve.mjs'

export const USUAL_PORT = 4100

export const createCalculator = () =>
  http.createServer(async (request, response) => {
    response.setHeader('content-type', 'application/json')
    try {
      const { input } = /** @type {{ input: string }} */ (await json(request))
      response.end(JSON.stringify({ output: solve(input) }))
    } catch {
      response.writeHead(400).end(JSON.stringify({ error: 'Send {"input": "a question"}.' }))
    }
  })
