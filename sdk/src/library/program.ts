// Forks the `forge` program. The server and the runner's timers live there, out of reach of the caller's mocks and busy loops.
import { fork } from 'node:child_process'
import type { Socket } from 'node:net'
import path from 'node:path'
import type { Channel } from '../code/messages.ts'
import { ForgeError } from '../errors.ts'
import type { ProgramMessage, SdkReplies } from './messages.ts'

export function startProgram<Command extends keyof SdkReplies>(command: Command, env: NodeJS.ProcessEnv = process.env) {
  type Reply = SdkReplies[Command]
  // From `sdk/dist`, where this is built to. The caller's flags, such as --test or --inspect, are not for it.
  const program = path.join(import.meta.dirname, '..', '..', 'server', 'dist', 'forge-sdk.js')
  const child = fork(program, [command], { env, execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'] })
  const notes = child.stderr as Socket | undefined
  notes?.setEncoding('utf8').on('data', (text: string) => process.stderr.write(text))
  // The callback takes the error of a channel that has closed.
  const channel: Channel = { send: (message) => child.send?.(message, () => {}), on: child.on.bind(child) }

  /** Says how it ended. Its messages have all arrived by then. */
  const ended = new Promise<string>((resolve) => {
    child.on('error', ({ message }) => resolve(`could not start (${message})`))
    child.on('close', (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`))
  })
  const reply = new Promise<Reply>((resolve, reject) => {
    child.on('message', ({ reply: given, failure }: ProgramMessage<Reply>) => {
      if (given) resolve(given)
      if (failure) reject(new ForgeError(failure.code, failure.message))
    })
    void ended.then((how) => reject(new ForgeError('UNAVAILABLE', `Forge's process ${how} before it had a result.`)))
  })

  return {
    channel,
    reply,
    ended,
    isRunning: () => child.connected,
    /** It cancels its job and stops its server, as at Ctrl-C. */
    stop: () => void child.kill('SIGTERM'),
    /** Whether it keeps the caller's process running. */
    hold(isHeld: boolean) {
      for (const handle of [child, child.channel, notes]) handle?.[isHeld ? 'ref' : 'unref']()
    },
  }
}
