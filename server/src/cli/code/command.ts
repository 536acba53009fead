// A command: a process for each call.
import { setMaxListeners } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import {
  CodeUnavailable,
  type CodeOutcome,
  type CodeResult,
  type CodeRole,
  type LocalCode,
} from '@broks-forge/sdk/code/local-code'
import { MAX_RESULT_BYTES } from '@broks-forge/sdk/code/messages'
import { TOO_LARGE } from '@broks-forge/sdk/code/write-result'
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { getMember, jsonToText, parseJson, stringifyJson } from '@broks-forge/sdk/json'
import { splitCommand } from './command-secrets.ts'
import { findProgram, isExecutable, isFile, isInstalled, resolveLinks } from './files.ts'
import { hashCode, hashSources, readPart, watchSources } from './hash.ts'
import { createTemporaryPath, formatEnding, startProcess } from './processes.ts'

/** A command may write to such a file, as it does to a log, so it is no part of its code. */
const DATA_FILE = /\.(log|out|txt|csv|tsv|jsonl?|ndjson|db|sqlite3?)$/i

/** A file with no extension is code if it can be run, or is the script that follows the program. */
const isCode = (file: string, index: number) =>
  isFile(file) && (path.extname(file) ? !DATA_FILE.test(file) : index === 1 || isExecutable(file))

/** Of the name and code of the file that a word names, if it names code. */
async function hashWord(word: string, index: number, words: string[], folder: string) {
  const [, flag = '', value = word] = /^(-[\w-]+=)(.+)$/.exec(word) ?? []
  const isProgram = index === 0
  if (isProgram && path.basename(word) === word) return undefined
  const asModule =
    words[index - 1] === '-m' ? ['.py', '/__main__.py'].map((end) => word.replaceAll('.', '/') + end) : []
  const file = [value, ...asModule].map((each) => path.resolve(folder, each)).find((each) => isCode(each, index))
  if (!file) return undefined
  const isOutside = path.relative(folder, file).startsWith('..')
  // An interpreter differs from one machine to the next.
  const isTool = isInstalled(file, folder) || (isProgram && isOutside && readPart(file, 0, 1000).includes(0))
  const sources = isTool ? undefined : await hashSources(resolveLinks(file), folder)
  return {
    hash: hashCode([flag, path.basename(file), sources?.digest ?? '']),
    name: path.relative(folder, file),
    hasChanged: sources && watchSources(file, folder, sources),
  }
}

function requireProgram(name: string, folder: string) {
  const program = findProgram(name, folder)
  const file = path.resolve(folder, name)
  if (program) {
    const interpreter = /^#![ \t]*(\S+)[^\r\n]*(\r)?/.exec(readPart(program, 0, 1000).toString())
    if (interpreter?.[2]) throw badInput(`${name} has Windows line endings, so it cannot be run. Save it with LF.`)
    if (interpreter?.[1] && !findProgram(interpreter[1], folder))
      throw badInput(`${name} is run by ${interpreter[1]}, but there is no such program.`)
  } else if (!isFile(file)) {
    const advice = /\s/.test(name) ? ' No shell reads a command, so give each word as an entry of the list.' : ''
    throw badInput(`There is no program "${name}".${advice}`)
  } else if (path.basename(name) === name)
    throw badInput(`There is no program "${name}". For the file, write ./${name}.`)
  else throw badInput(`${name} is not executable. Run: chmod +x ${name}`)
}

interface CommandOptions {
  role: CodeRole
  folder: string
  concurrency: number
  command: string[]
  writtenCommand?: string[] | undefined
}

export async function openCommand({ role, concurrency, ...given }: CommandOptions): Promise<LocalCode> {
  const folder = resolveLinks(given.folder)
  const { words: command, masked, redact } = splitCommand(given.command, given.writtenCommand)
  const files = await Promise.all(command.map((word, index) => hashWord(word, index, command, folder)))
  const running = new Set<ReturnType<typeof startProcess>>()
  const waiting: (() => void)[] = []
  let freeSlots = concurrency
  let isClosed = false

  /** Each process reads the files anew, and its result would be stored under the first hash. */
  async function requireSameCode() {
    for (const file of files)
      if (await file?.hasChanged?.())
        throw new CodeUnavailable(`${file?.name}, which the command names, was changed while the job ran.`)
  }

  /** A program that is gone has not failed. */
  function requireRunnable() {
    try {
      requireProgram(command[0] ?? '', folder)
    } catch (error) {
      throw new CodeUnavailable(redact(errorMessage(error)))
    }
  }

  async function run(
    stdin: string,
    env: Record<string, string>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<CodeResult> {
    const startedAt = performance.now()
    const started = startProcess(command, { folder, stdio: ['pipe', 'pipe', 'pipe'], env })
    const chunks: Buffer[] = []
    let size = 0
    let outcome: CodeOutcome | undefined
    function stop(why: CodeOutcome) {
      outcome ??= why
      started.kill()
    }
    const timer = setTimeout(stop, timeoutMs, { timedOut: true })
    running.add(started)
    signal.addEventListener('abort', started.kill)
    started.child.on('exit', () => clearTimeout(timer))
    started.child.stdin?.end(stdin)
    started.child.stdout?.on('data', (bytes: Buffer) =>
      (size += bytes.length) > MAX_RESULT_BYTES ? stop({ error: TOO_LARGE }) : chunks.push(bytes),
    )
    const ending = await started.ended
    clearTimeout(timer)
    running.delete(started)
    signal.removeEventListener('abort', started.kill)
    outcome ??= ending.isSuccess
      ? { stdout: redact(Buffer.concat(chunks).toString()) }
      : { error: redact(formatEnding('The command', ending)) }
    return { ...outcome, latencyMs: ending.at - startedAt }
  }

  return {
    hash: hashCode(['command', ...masked.map((word, index) => files[index]?.hash ?? word)]),
    start: async () => requireProgram(command[0] ?? '', folder),
    async call(request, { timeoutMs, signal }) {
      if (--freeSlots < 0) await new Promise<void>((resolve) => waiting.push(resolve))
      let contextFile: string | undefined
      try {
        await requireSameCode()
        signal.throwIfAborted()
        if (isClosed) return { error: 'The runner has stopped.', latencyMs: 0 }
        setMaxListeners(0, signal)
        const parsed = parseJson(request)
        const stdin = role === 'agent' ? jsonToText(getMember(parsed, 'input') ?? null) : request
        // A file, because an environment variable holds only 128 KB.
        contextFile = createTemporaryPath('.json')
        const context = getMember(parsed, 'context') ?? {}
        fs.writeFileSync(contextFile, stringifyJson(context))
        const traceparent = getMember(context, 'traceparent')
        const env = {
          FORGE_CONTEXT_FILE: contextFile,
          ...(typeof traceparent === 'string' && { TRACEPARENT: traceparent }),
        }
        const result = await run(stdin, env, timeoutMs, signal)
        await requireSameCode()
        if ('error' in result) requireRunnable()
        signal.throwIfAborted()
        return result
      } catch (error) {
        signal.throwIfAborted()
        if (error instanceof CodeUnavailable) throw error
        return { error: `The command could not be started (${redact(errorMessage(error))}).`, latencyMs: 0 }
      } finally {
        if (contextFile) fs.rmSync(contextFile, { force: true })
        freeSlots++
        waiting.shift()?.()
      }
    },
    async close() {
      isClosed = true
      for (const { kill } of running) kill()
      await Promise.all([...running].map(({ ended }) => ended))
    },
  }
}
