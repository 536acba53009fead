// The process that the SDK forks. It takes one request, answers it with the commands' own code, and ends.
import { errorMessage, ForgeError } from '@broks-forge/sdk/errors'
import type { ProgramMessage, SdkRequest } from '@broks-forge/sdk/library/messages'
import { printNote } from '../output/terminal.ts'
import { orphaning } from '../signals.ts'
import { sendToParent } from './parent.ts'

async function answer(request: SdkRequest) {
  if (request.command === 'connect') return (await import('./lend-server.ts')).lendServer()
  await sendToParent({ reply: await (await import('./evaluate.ts')).evaluate(request) })
}

function toFailure(error: unknown): ProgramMessage['failure'] {
  if (error instanceof ForgeError) return { code: error.code, message: error.message }
  if (error instanceof Error && error.name !== 'AbortError') printNote(`error: ${error.stack}`)
  return { code: 'INTERNAL', message: errorMessage(error) }
}

const fail = (error: unknown) => sendToParent({ failure: toFailure(error) })
const exit = () => process.stderr.write('', () => process.exit())

process.on('uncaughtException', (error) => void fail(error).then(exit))
process.stderr.on('error', () => {})
process.on('disconnect', () => orphaning.abort())
process.once('message', ({ request }: { request: SdkRequest }) => void answer(request).catch(fail).then(exit))
if (!process.connected) orphaning.abort()
