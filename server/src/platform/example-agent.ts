// The example agent lives at a name that no DNS has. Whichever process calls it serves it too, so it works in every run mode.
import { once } from 'node:events'
import http from 'node:http'
import net, { type AddressInfo } from 'node:net'
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base'

export const EXAMPLE_ORIGIN = 'http://calculator.forge.example'

/** Where the agent that holds conversations answers. The calculator takes every other path. */
export const REFUND_DESK_PATH = '/refunds'

type Receiver = (spans: ReadableSpan[]) => Promise<unknown>

const receivers = new Set<Receiver>()
const deliveries = new Set<Promise<unknown>>()
let running: ReturnType<typeof start> | undefined

function deliver(spans: ReadableSpan[], done: (result: { code: 0 }) => void) {
  const delivery = Promise.allSettled([...receivers].map((receive) => receive(spans))).then(() => {
    deliveries.delete(delivery)
    done({ code: 0 })
  })
  deliveries.add(delivery)
}

// The agent and the OpenTelemetry SDK load at the first call, so that no other command waits for them.
async function start() {
  const [{ createCalculator }, { startTracing }, { createRefundDesk }] = await Promise.all([
    import('../../examples/calculator/server.mjs'),
    import('../../examples/calculator/tracing.mjs'),
    import('../../examples/refunds/server.mjs'),
  ])
  const tracing = startTracing({ export: deliver, shutdown: async () => {} }, { onlyWhenAsked: true })
  const [calculator, refundDesk] = [createCalculator(tracing.stepFor), createRefundDesk()]
  const route: http.RequestListener = (request, response) =>
    (request.url === REFUND_DESK_PATH ? refundDesk : calculator).emit('request', request, response)
  const server = http.createServer(route).listen({ port: 0, host: '127.0.0.1', backlog: 1024 }).unref()
  await once(server, 'listening')
  return { port: (server.address() as AddressInfo).port, flush: tracing.flush }
}

export const startExample = () => (running ??= start())

export async function connectToExample() {
  const socket = net.connect({ port: (await startExample()).port, host: '127.0.0.1', noDelay: true })
  await once(socket, 'connect')
  return socket
}

export async function flushExampleSpans() {
  await (await running)?.flush()
  await Promise.all(deliveries)
}

/** Until the returned function is called, which first hands over what is still waiting. */
export function receiveExampleSpans(receive: Receiver) {
  receivers.add(receive)
  return () => flushExampleSpans().finally(() => receivers.delete(receive))
}
