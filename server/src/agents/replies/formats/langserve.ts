// LangServe's /stream. Its pieces have whatever shape the chain gives them.
import { member } from '@broks-forge/sdk/json'
import { readPlainStream } from '../plain-stream.ts'
import { cutOff, type Format } from '../reading.ts'

export const langServe: Format = {
  name: 'LangServe',

  readStream(events) {
    const [first, second] = events
    if (first?.name !== 'metadata' || !member(first.json, 'run_id')) return null
    if (second && second.name !== 'data' && second.name !== 'end') return null
    if (events.at(-1)?.name !== 'end') throw cutOff('end', events)
    return readPlainStream(events)
  },
}
