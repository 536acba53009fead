import { badInput } from '../../platform/errors.ts'
import { withServer } from '../connect.ts'
import { waitForJob } from '../follow.ts'
import { EXIT, note, printJson } from '../terminal.ts'

function readVariables(json = '{}'): unknown {
  try {
    return JSON.parse(json)
  } catch {
    throw badInput(`--variables must be a JSON object, such as '{"id": "agent:…"}'.`)
  }
}

const isSubscription = (document: string) => /^\s*subscription\b/m.test(document)

export function queryCommand(document: string, options: { variables?: string }) {
  const variables = readVariables(options.variables)
  return withServer(async ({ client, ownJobs, takeSignals }) => {
    if (isSubscription(document)) {
      for await (const event of client.subscribe(document, variables)) {
        console.log(JSON.stringify(event))
        if (event.errors) return EXIT.ERROR
      }
      return EXIT.PASS
    }
    const reply = await client.execute(document, variables)
    printJson(reply)
    if (ownJobs.size > 0) {
      note('No server is running, so this command stays until the job that it started has ended.')
      const interrupted = takeSignals()
      for (const id of ownJobs) await waitForJob(client, `evaluation:${id}`, interrupted, false)
    }
    return reply.errors ? EXIT.ERROR : EXIT.PASS
  })
}
