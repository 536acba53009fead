// LangServe's /stream. Its pieces have whatever shape the chain gives them.
import { getMember } from '@broks-forge/sdk/json'
import { readPlainStream } from '../plain-stream.ts'
import { cutOffError, type ReplyFormat } from '../parsed-reply.ts'

export const langServe: ReplyFormat = {
  name: 'LangServe',

  readStream(events) {
    const [first, second] = events
    if (first?.name !== 'metadata' || !getMember(first.json, 'run_id')) return null
    if (second && second.name !== 'data' && second.name !== 'end') return null
    if (events.at(-1)?.name !== 'end') throw cutOffError('end', events)
    return readPlainStream(events)
  },
}
