// Starts users' processes, and ends them with whatever they started.
import { spawn, type IOType } from 'node:child_process'
import fs from 'node:fs'
import type { Socket } from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { errorMessage } from '@broks-forge/sdk/errors'

const HAS_GROUPS = process.platform !== 'win32'
const TAIL_BYTES = 4000
/** How long a process's own children may hold its output open after it has exited. */
const LINGER_MS = 250

/** Its input ends when the runner does, however that comes about. On Windows, Node itself ends the children. */
const REAPER = `groups=' '
while read -r action value; do
  case $action in
    add) groups="$groups$value " ;;
    drop) groups="\${groups%% $value *} \${groups#* $value }" ;;
    remove) folder=$value ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
[ -z "$folder" ] || rm -rf -- "$folder"`

/** Forge's settings hold its keys and passwords. Only the server's address is passed on. */
const listEnvironment = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^FORGE_(?!URL$)/i.test(name)))

let reaper: Socket | undefined

function tellReaper(action: 'add' | 'drop' | 'remove', value: string | number) {
  if (!HAS_GROUPS) return
  if (!reaper) {
    const options = { cwd: '/', env: { PATH: '/usr/bin:/bin' }, detached: true }
    const child = spawn('/bin/sh', ['-c', REAPER], { ...options, stdio: ['pipe', 'ignore', 'ignore'] })
    child.on('error', () => {}).unref()
    reaper = (child.stdin as Socket).on('error', () => {}).unref()
  }
  reaper.write(`${action} ${value}\n`)
}

let temporaryFolder: string | undefined
let temporaryCount = 0

/** A new name in a private folder, which is removed when the runner ends. */
export function createTemporaryPath(extension: string) {
  if (!temporaryFolder) {
    temporaryFolder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'forge-code-')))
    tellReaper('remove', temporaryFolder)
  }
  return path.join(temporaryFolder, `${++temporaryCount}${extension}`)
}

export interface Ending {
  isSuccess: boolean
  /** Such as "exited with code 3". */
  how: string
  /** The last lines of its stderr. */
  stderr: string
  at: number
}

export const formatEnding = (subject: string, { how, stderr }: Ending) =>
  `${subject} ${how}${stderr ? `: ${stderr}` : '.'}`

export const forwardPrint = (bytes: Buffer) => void process.stderr.write(bytes)

export function startProcess(
  [program = '', ...args]: string[],
  { folder, stdio, env }: { folder: string; stdio: IOType[]; env?: Record<string, string> },
) {
  // In a group of its own it can be killed with its children, and the terminal's Ctrl-C reaches only the runner.
  const child = spawn(program, args, {
    cwd: folder,
    stdio,
    env: { ...listEnvironment(), ...env },
    detached: HAS_GROUPS,
  })
  const { pid } = child
  if (pid) tellReaper('add', pid)
  let hasEnded = false
  let tail = Buffer.alloc(0)
  let isOutOfMemory = false
  // A process may close its end of any of them. With too many files open, there are none.
  const streams = child.stdio ?? []
  for (const stream of streams) stream?.on('error', () => {})
  child.stderr?.on('data', (bytes: Buffer) => {
    forwardPrint(bytes)
    const printed = Buffer.concat([tail, bytes])
    isOutOfMemory ||= printed.includes('JavaScript heap out of memory')
    tail = printed.subarray(-TAIL_BYTES)
  })

  function kill() {
    if (!pid || hasEnded) return
    try {
      process.kill(HAS_GROUPS ? -pid : pid, 'SIGKILL')
    } catch {
      // Nothing of it is left.
    }
  }

  const ended = new Promise<Ending>((resolve) => {
    let exitedAt: number | undefined
    let timer: NodeJS.Timeout | undefined
    function end(isSuccess: boolean, how: string) {
      if (hasEnded) return
      clearTimeout(timer)
      kill()
      hasEnded = true
      if (pid) tellReaper('drop', pid)
      const stderr = tail.toString().trim().split('\n').slice(-10).join('\n').slice(-1000).toWellFormed()
      // Node follows that message with a native stack, which tells nothing.
      const cause = isOutOfMemory ? { how: 'ran out of memory', stderr: '' } : { how, stderr }
      resolve({ isSuccess, ...cause, at: exitedAt ?? performance.now() })
    }
    child.on('error', (error) => end(false, `could not be started (${errorMessage(error)})`))
    child.on('exit', () => {
      exitedAt = performance.now()
      timer = setTimeout(() => {
        kill()
        // A child that left the group may still hold them.
        timer = setTimeout(() => setImmediate(() => streams.forEach((stream) => stream?.destroy())), LINGER_MS)
      }, LINGER_MS)
    })
    child.on('close', (code, signal) => end(code === 0, signal ? `was ended by ${signal}` : `exited with code ${code}`))
  })
  return { child, kill, ended }
}
