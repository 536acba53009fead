// The user's files and programs, as functions.
import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { CannotRun, type UserFunction } from './assertion.ts'
import { processForScripts } from './script-assertions.ts'
import { describeUnknown, findMarked, UNKNOWN } from './unknown.ts'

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
  async (...args) =>
    (await findExport(load, name))(...args.filter((each) => each !== processForScripts))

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
refusals = []

class Guarded(dict):
    def refuse(self, name):
        refusals.append(name)
        raise LookupError(name)
    def __contains__(self, key):
        is_there = dict.__contains__(self, key)
        if not is_there and (self.unknown is True or key in self.unknown): self.refuse(f'"{key}" in its context')
        return is_there
    def __missing__(self, key):
        key in self
        raise KeyError(key)
    def get(self, key, default=None):
        return self[key] if key in self else default

def guard_whole(name):
    def call(self, *args):
        if self.unknown: self.refuse('the whole of its context')
        return getattr(dict, name)(self, *args)
    setattr(Guarded, name, call)

for name in '__iter__ keys values items copy pop setdefault'.split(): guard_whole(name)

def guard(members):
    if '${UNKNOWN}' not in members: return members
    unknown = members.pop('${UNKNOWN}')
    guarded = Guarded(members)
    guarded.unknown = unknown
    return guarded

request = json.load(sys.stdin.buffer, object_hook=guard)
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
result_file.write(json.dumps({'unknown': refusals[0]}) if refusals else reply)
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
  type Reply = { value?: unknown; error?: string; isMissing?: boolean; unknown?: string }
  const { value, error, isMissing, unknown } = JSON.parse(stdout) as Reply
  if (unknown) throw new CannotRun(describeUnknown(unknown))
  if (error) throw isMissing ? new CannotRun(error) : new Error(error)
  return value
}

export const pythonFile =
  (file: string, name: string, argumentCount = 2): UserFunction =>
  (...args) =>
    callPython({ file, name, args: args.slice(0, argumentCount).map(findMarked) })

/** One line is an expression, and several are a function's body. */
export function python(source: string): UserFunction {
  const body = source.includes('\n') ? source : `return ${source}`
  const code = `import json\n\ndef main(output, context):\n${body.replace(/^/gm, '    ')}\n`
  return (output, context) => callPython({ code, name: 'main', args: [output, findMarked(context)] })
}
