// The process that the SDK forks. It answers one command with the CLI's own code, and ends.
import { once } from 'node:events'
import { errorMessage, ForgeError } from '@broks-forge/sdk/errors'
import type { EvaluateRequest, ProgramMessage } from '@broks-forge/sdk/library/messages'
import { printNote } from '../output/terminal.ts'
import { orphaning } from '../signals.ts'
import { sendToParent } from './parent.ts'

async function answer(command: string | undefined) {
  if (command === 'connect') return (await import('./lend-server.ts')).lendServer()
  const [[request], { evaluate }] = await Promise.all([once(process, 'message'), import('./evaluate.ts')])
  await sendToParent({ reply: await evaluate(request as EvaluateRequest) })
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
if (!process.connected) orphaning.abort()

void answer(process.argv[2]).catch(fail).then(exit)
