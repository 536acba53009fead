// The user's files and programs, as functions.
import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { CannotRun, type UserFunction } from './assertion.ts'

type Exports = Record<string, unknown> | undefined

/** A CommonJS module's exports are under `default`. */
export async function findExport(load: () => Promise<Exports>, name = 'default') {
  const loaded = await load().catch((error: unknown) => {
    throw new CannotRun(`The file cannot be loaded: ${String(error)}`)
  })
  const found = [loaded?.[name], (loaded?.default as Exports)?.[name]].find((each) => typeof each === 'function')
  if (!found) throw new CannotRun(`The file exports no function as "${name}".`)
  return found as UserFunction
}

export const javascript =
  (load: () => Promise<Exports>, name?: string): UserFunction =>
  async (output, context) =>
    (await findExport(load, name))(output, context)

export function requireEnv(name: string) {
  const value = process.env[name]
  if (!value) throw new Error(`The environment variable ${name} is not set.`)
  return value
}

/** For inline code that does not compile. */
export const invalid =
  (source: string): UserFunction =>
  () => {
    throw new SyntaxError(`This is not valid JavaScript: ${source}`)
  }

export async function runProgram(program: string, args: string[], { folder = '.', input = '' }) {
  const running = promisify(execFile)(program, args, { cwd: path.resolve(__dirname, folder), maxBuffer: Infinity })
  running.child.stdin?.on('error', () => {}).end(input)
  return running
}

/** What the code prints goes to standard error, so that standard output holds only the result. */
const CALL_PYTHON = `
import functools, inspect, json, os, sys, types
request = json.load(sys.stdin.buffer)
result_file = os.fdopen(os.dup(1), 'w')
os.dup2(2, 1)
try:
    module = sys.modules['suite_code'] = types.ModuleType('suite_code')
    file = module.__file__ = os.path.abspath(request.get('file', 'inline.py'))
    sys.path.insert(0, os.path.dirname(file))
    exec(compile(request.get('code') or open(file, 'rb').read(), file, 'exec'), module.__dict__)
    value = functools.reduce(getattr, request['name'].split('.'), module)(*request['args'])
    if inspect.iscoroutine(value):
        import asyncio
        value = asyncio.run(value)
    plain = lambda each: each.item() if hasattr(each, 'item') else vars(each)
    reply = json.dumps({'value': value}, default=plain, allow_nan=False)
except BaseException as error:
    reply = json.dumps({'error': f'{type(error).__name__}: {error}', 'isMissing': isinstance(error, ImportError)})
result_file.write(reply)
result_file.close()
`

async function callPython(request: object) {
  const { FORGE_PYTHON, PROMPTFOO_PYTHON } = process.env
  const program = FORGE_PYTHON || PROMPTFOO_PYTHON || (process.platform === 'win32' ? 'python' : 'python3')
  const { stdout } = await runProgram(program, ['-c', CALL_PYTHON], { input: JSON.stringify(request) }).catch(
    ({ code }: { code?: unknown }) => {
      throw new CannotRun(`${program} gave no result (${String(code)}). FORGE_PYTHON names the interpreter.`)
    },
  )
  const { value, error, isMissing } = JSON.parse(stdout) as { value?: unknown; error?: string; isMissing?: boolean }
  if (error) throw isMissing ? new CannotRun(error) : new Error(error)
  return value
}

export const pythonFile =
  (file: string, name: string, argumentCount = 2): UserFunction =>
  (...args) =>
    callPython({ file, name, args: args.slice(0, argumentCount) })

/** One line is an expression, and several are a function's body. */
export function python(source: string): UserFunction {
  const body = source.includes('\n') ? source : `return ${source}`
  const code = `import json\n\ndef main(output, context):\n${body.replace(/^/gm, '    ')}\n`
  return (output, context) => callPython({ code, name: 'main', args: [output, context] })
}
