import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { isLongInteger } from '@broks-forge/sdk/json'
import { parse } from 'lossless-json'
import { withServer } from '../connect.ts'
import { waitForJob } from '../follow-job.ts'
import { EXIT, printNote, printJson } from '../output/terminal.ts'

/** GraphQL reads every number as a double. */
function readNumber(digits: string) {
  if (!isLongInteger(digits)) return Number(digits)
  throw badInput(
    `--variables holds the integer ${digits}, which would be rounded. Give it as a string, or the parameters, arguments or metadata that hold it as JSON text.`,
  )
}

function readVariables(json = '{}'): unknown {
  try {
    return parse(json, null, readNumber)
  } catch (error) {
    if (error instanceof ForgeError) throw error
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
      printNote('No server is running, so this command stays until the job that it started has ended.')
      const interrupted = takeSignals()
      for (const id of ownJobs) await waitForJob(client, `evaluation:${id}`, interrupted, false)
    }
    return reply.errors ? EXIT.ERROR : EXIT.PASS
  })
}
