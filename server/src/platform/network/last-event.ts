// Shrinks an event stream that repeats a whole state after each step, as it arrives.
import { createParser } from 'eventsource-parser'

/** Passes on all other events. Of those named `name` it gives only the last, at the end, and none named `name|…`. */
export function createLastEventFilter(name: string) {
  const decoder = new TextDecoder()
  let [passed, last] = ['', '']
  let unparsedBytes = 0
  const parser = createParser({
    onEvent({ event = '', data }) {
      unparsedBytes = 0
      const text = `event: ${event}\ndata: ${data.replaceAll('\n', '\ndata: ')}\n\n`
      if (event === name) last = text
      else if (!event.startsWith(`${name}|`)) passed += text
    },
  })
  function take(bytes: Buffer) {
    unparsedBytes += bytes.length
    parser.feed(decoder.decode(bytes, { stream: true }))
    const taken = Buffer.from(passed)
    passed = ''
    return taken
  }
  return {
    take,
    end: () => Buffer.concat([take(Buffer.from('\n\n')), Buffer.from(last)]),
    /** About how much it holds back. */
    measure: () => Math.max(last.length, unparsedBytes),
  }
}
