import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { CodeUnavailable } from '@broks-forge/sdk/code/local-code'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { openCode } from '../../src/cli/code/open-code.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { scratchFolder } from '../support/infrastructure.ts'

const opened = []
let printed = ''

beforeEach(() => {
  printed = ''
  vi.spyOn(process.stderr, 'write').mockImplementation((bytes) => Boolean((printed += bytes)))
})
afterEach(() => Promise.all(opened.splice(0).map((code) => code.close())))

function writeFiles(files, folder = scratchFolder()) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), text, { mode: name.endsWith('.sh') ? 0o755 : 0o644 })
  }
  return folder
}

/** `what` is a module, or a command's words. */
async function open(files, what, { folder = writeFiles(files), ...options } = {}) {
  const source = Array.isArray(what) ? { command: what } : { module: what }
  const code = await openCode({ role: 'agent', folder, concurrency: 16, ...source, ...options })
  opened.push(code)
  async function send(request, { timeoutMs = 100_000, signal = new AbortController().signal } = {}) {
    const { latencyMs, heldMs, repeats, ...outcome } = await code.call(JSON.stringify(request), { timeoutMs, signal })
    expect(latencyMs).toBeGreaterThanOrEqual(0)
    return outcome.json === undefined ? outcome : JSON.parse(outcome.json)
  }
  const ask = (input, { context = {}, ...limits } = {}) => send({ input, context }, limits)
  const askAll = async (inputs) =>
    Object.fromEntries(await Promise.all(inputs.map(async (input) => [input, await ask(input)])))
  const read = (name) => fs.readFileSync(path.join(folder, name), 'utf8')
  return { ...code, folder, send, ask, askAll, read }
}

const replied = (text, type = 'application/x-ndjson', status = 200) => ({
  reply: { status, headers: { 'content-type': type }, chunks: [{ text, atMs: expect.any(Number) }] },
})
const failure = (text) => ({ error: expect.stringContaining(text) })

/** A process that was killed may wait a while for its new parent to collect it. */
function isRunning(pid) {
  try {
    process.kill(pid, 0)
    return process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

const PROJECT = {
  'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } } // with a comment',
  'lib/mood.ts': 'export enum Mood { Glad = "glad" }\nexport interface Unused {}',
  'lib/slow.ts': 'export const mark: string = await Promise.resolve("!")',
  'lib/index.ts': 'export { Mood, type Unused } from "./mood.js"\nexport * from "./slow"',
  'node_modules/greeting/index.js': 'exports.hello = "hello"',
  'agent.ts': `import { hello } from 'greeting'
    import { Mood, mark } from '@/index'
    export default (name: string) => [hello, Mood.Glad, name].join(' ') + mark`,
}
const GREETING = '`hello glad ${name}!`'

test.for([
  ['an ES module project', './agent.ts', { ...PROJECT, 'package.json': '{ "type": "module" }' }],
  ['a CommonJS project', './agent.ts', { ...PROJECT, 'package.json': '{ "type": "commonjs" }' }],
  [
    'a package that is only for import',
    './a.ts',
    {
      'node_modules/only/package.json': '{ "exports": { "import": "./index.mjs" } }',
      'node_modules/only/index.mjs': `export const greet = (name) => ${GREETING}`,
      'a.ts': 'export { greet as default } from "only"',
    },
  ],
  [
    'a project with no packages',
    './agent.ts',
    { ...PROJECT, 'agent.ts': PROJECT['agent.ts'].replace(/import \{ hello.*/, 'const hello = "hello"') },
  ],
  [
    'TypeScript that reads a file beside it',
    'src/a b.cts',
    {
      'src/words.txt': 'hello glad',
      'src/a b.cts': `import fs from 'node:fs'
        export default (name: string) => fs.readFileSync(__dirname + '/words.txt') + ' ' + name + '!'`,
    },
  ],
  ['module.exports', './a.cjs', { 'a.cjs': `module.exports = (name) => ${GREETING}` }],
  ['a member of it', './a.js#run', { 'a.js': `module.exports = { run: async (name) => ${GREETING} }` }],
  [
    'a Python package',
    './app/agent.py#run',
    {
      'app/__init__.py': '',
      'app/words.py': 'HELLO = "hello"',
      'mood.py': 'GLAD = "glad"',
      'app/agent.py': `from .words import HELLO\nimport mood\ndef run(name, mark="!"): return f"{HELLO} {mood.GLAD} {name}{mark}"`,
    },
  ],
  [
    'a Python file with a taken name',
    'json.py#run',
    { 'json.py': 'async def run(name): return f"hello glad {name}!"' },
  ],
])('loads %s', async ([, module, files]) => {
  const code = await open(files, module)
  await code.start()
  expect(await code.ask('Zoë\u2028')).toBe('hello glad Zoë\u2028!')
})

test("one file's scorers share a process, and one that ends it harms no other", async () => {
  const folder = writeFiles({
    'score.ts': `export const first = () => ['first', process.pid]
      export const second = () => ['second', process.pid]
      export const fatal = () => process.kill(process.pid, 'SIGKILL')`,
  })
  async function start(concurrency, ...names) {
    const scorers = []
    for (const name of names)
      scorers.push(await open({}, `./score.ts#${name}`, { folder, role: 'scorer', concurrency }))
    await Promise.all(scorers.map((scorer) => scorer.start()))
    return () => Promise.all(scorers.map((scorer) => scorer.send({})))
  }
  const [first, second] = await (await start(16, 'first', 'second'))()
  expect([first[0], second]).toEqual(['first', ['second', first[1]]])
  const alone = await (await start(1, 'first', 'second'))()
  expect(alone[0][1]).not.toBe(alone[1][1])
  expect(await (await start(16, 'fatal', 'second'))()).toEqual([failure('SIGKILL'), ['second', expect.any(Number)]])
  await expect(start(16, 'first', 'third')).rejects.toThrow(
    './score.ts could not be loaded. It exports no function "third"',
  )
})

test('code that can never be called says why at the start', async () => {
  const folder = writeFiles({
    'named.ts': 'export const run = () => 1',
    'syntax.ts': 'export default () => {\n  const = 1\n}',
    'import.mts': 'import "./gone"',
    'throws.ts': 'interface A {}\n\nthrow new Error("no key")',
    'waits.mjs': 'await new Promise(() => {})',
    'named.py': 'def run(text): pass',
    'syntax.py': '\ndef run(:',
    'import.py': 'import gone',
    'plain.txt': '',
    'windows.sh': '#!/bin/sh\r\necho',
  })
  const cases = [
    ['./gone.ts', 'There is no file'],
    ['./plain.txt', 'must end in'],
    ['./named.ts', 'no function as its default export. Use ./named.ts#run.'],
    ['./syntax.ts', '(syntax.ts:2:9)'],
    ['./import.mts', "Cannot find module 'gone' imported from import.mts"],
    ['./throws.ts', 'no key (throws.ts:3:7)'],
    ['./waits.mjs', 'top-level await never finished'],
    ['./named.py#ask', 'no function "ask". Use ./named.py#run.'],
    ['./syntax.py#run', '(syntax.py:2)'],
    ['./import.py#run', "No module named 'gone' (import.py:1)"],
    [['echo hello'], 'No shell'],
    [['./plain.txt'], 'not executable'],
    [['./windows.sh'], 'Windows line endings'],
  ]
  for (const [what, message] of cases)
    await expect((await open({}, what, { folder })).start(), String(what)).rejects.toMatchObject({
      code: 'BAD_INPUT',
      message: expect.stringContaining(message),
    })
  vi.stubEnv('FORGE_PYTHON', './no-python')
  await expect((await open({}, './named.py#run', { folder })).start()).rejects.toThrow('FORGE_PYTHON')
})

test('reads what JavaScript returns and throws', async () => {
  vi.stubEnv('FORGE_API_KEY', 'secret')
  const source = `type Unused = string
const cases: Record<string, Function> = {
  throws() { throw new TypeError('no', { cause: new Error('why') }) },
  limited() { throw Object.assign(new Error('slow down'), { status: 429, headers: new Headers({ 'retry-after': '2' }) }) },
  stray: () => new Promise(() => setTimeout(() => { throw new Error('stray') })),
  unhandled: () => new Promise(() => { Promise.reject(new Error('unhandled')) }),
  context: ({ signal, ...rest }: any) => ({ ...rest, aborted: signal.aborted }),
  prints() { console.log('thinking'); return require('node:fs').readFileSync(0, 'utf8') },
  secret: () => process.env.FORGE_API_KEY ?? null,
  nothing() {},
  collections: () => ({ map: new Map([['a', new Set([1n])]]), method() {} }),
  async *stream() { yield 'a'; yield 'b' },
  response: () => Response.json({ a: 1 }),
  refused: () => new Response('busy', { status: 503 }),
  *objects() { yield { a: 1 } },
  *mixed() { yield { a: 1 }; yield 'b' },
  streamText: () => ({ toTextStreamResponse() {}, fullStream: [{ type: 'start-step', request: {} }] }),
  brokenStreamText: () => ({ toTextStreamResponse() {}, fullStream: [{ type: 'error', error: { message: 'no', statusCode: 500 } }] }),
  dropped() { throw new Error('fetch failed', { cause: { code: 'ECONNRESET' } }) },
  cycle() { const a: any = {}; return (a.a = a) },
  nan: () => ({ score: NaN }),
  function: () => () => 1,
  unawaited: () => ({ text: Promise.resolve('a') }),
  large: () => 'é'.repeat(5_000_001),
}
export default (input: string, context: object) => cases[input](context)`
  const code = await open({ 'agent.ts': source }, './agent.ts')
  const expected = {
    throws: { error: 'TypeError: no: why (agent.ts:3:20)' },
    limited: { ...failure('slow down'), status: 429, retryAfterMs: 2000 },
    stray: failure('stray (agent.ts:5:'),
    unhandled: failure('unhandled (agent.ts:6:'),
    prints: '',
    secret: null,
    nothing: { json: undefined },
    collections: { map: { a: [1] } },
    stream: 'ab',
    response: replied('{"a":1}', 'application/json'),
    refused: replied('busy', 'text/plain;charset=UTF-8', 503),
    objects: replied('{"a":1}\n'),
    mixed: failure('neither all text nor all objects'),
    streamText: replied('{"type":"start-step"}\n'),
    brokenStreamText: { error: 'no', status: 500 },
    dropped: { ...failure('fetch failed'), isNetwork: true },
    cycle: failure('contains itself'),
    nan: failure('"score" is NaN'),
    function: failure('it is a function'),
    unawaited: failure('not awaited'),
    large: failure('10 MB'),
  }
  expect(await code.askAll(Object.keys(expected))).toEqual(expected)
  const context = { columns: { a: 1 }, session: 's' }
  expect(await code.ask('context', { context })).toEqual({ ...context, aborted: false })
  await code.close()
  expect(printed).toContain('thinking\n')
})

test.for(['def', 'async def'])('reads what a Python %s returns and raises', async (keyword) => {
  const source = `import dataclasses, datetime, sys
@dataclasses.dataclass
class Reply: text: str
class Model:
    def model_dump(self): return {"on": datetime.date(2027, 1, 2)}
class Limited(Exception): status_code, headers = 429, {"Retry-After": "2"}
def limit(): raise Limited("slow down")
${keyword} run(case, context):
    return eval(case)
${keyword} score(run): return run["output"] == run["expected"]`
  const code = await open({ 'agent.py': source }, './agent.py#run')
  const expected = {
    '[Reply("é"), Model()]': [{ text: 'é' }, { on: '2027-01-02' }],
    '(word for word in "ab")': 'ab',
    'context["signal"].is_set()': false,
    'print("thinking") or sys.stdin.read()': '',
    '1 / 0': { error: 'ZeroDivisionError: division by zero (agent.py:9)' },
    'limit()': { error: 'Limited: slow down (agent.py:7)', status: 429, retryAfterMs: 2000 },
    'iter([{"a": 1}])': replied('{"a":1}\n'),
    'iter([("a", 1)])': failure('neither all text nor all objects'),
    'ConnectionResetError("dropped")': { ...failure('dropped'), isNetwork: true },
    'sys.exit(3)': failure('sys.exit(3)'),
    'float("nan")': failure('not JSON'),
    'object()': failure('of type object'),
    '"é" * 5_000_001': failure('10 MB'),
  }
  expect(await code.askAll(Object.keys(expected))).toEqual(expected)
  await code.close()
  expect(printed).toContain('thinking')
  const scorer = await open({}, './agent.py#score', { folder: code.folder, role: 'scorer' })
  expect(await scorer.send({ output: 'a', expected: 'a' })).toBe(true)
})

test('blocking Python functions run at the same time', async () => {
  const source = 'import threading\nall = threading.Barrier(16)\ndef run(text): return all.wait()'
  const code = await open({ 'agent.py': source }, './agent.py#run')
  expect(new Set(await Promise.all(Array.from({ length: 16 }, () => code.ask(''))))).toHaveLength(16)
})

// An innocent call that shares the culprit's process cannot finish there.
const FAULTY = {
  './agent.mjs': {
    'agent.mjs': `let isDoomed = false
      export default async (input) => {
        isDoomed ||= input !== 'innocent'
        while (input === 'loop');
        await new Promise((resolve) => setTimeout(resolve))
        if (input === 'exit') process.exit(3)
        if (input === 'crash') process.kill(process.pid, 'SIGKILL')
        for (const held = []; input === 'memory'; ) held.push(new Array(1e6).fill(1))
        return isDoomed ? new Promise(() => {}) : 'fine'
      }`,
  },
  './agent.py#run': {
    'agent.py': `import asyncio, os
is_doomed = False
async def run(input):
    global is_doomed
    is_doomed = is_doomed or input != "innocent"
    if input == "exit": os._exit(3)
    while input == "loop": pass
    await asyncio.sleep(1000 if is_doomed else 0)
    return "fine"`,
  },
}

test.for([
  ['./agent.mjs', 'exit', { error: 'The code called process.exit(3) (agent.mjs:6:39)' }],
  ['./agent.mjs', 'crash', failure('SIGKILL')],
  ['./agent.mjs', 'memory', failure('ran out of memory')],
  ['./agent.mjs', 'loop', { timedOut: true }],
  ['./agent.py#run', 'exit', failure('exited with code 3')],
  ['./agent.py#run', 'loop', { timedOut: true }],
])('%s: only the call that does it is blamed for: %s', async ([module, fault, outcome]) => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=64')
  const code = await open(FAULTY[module], module, { concurrency: 3 })
  // They wait for the process together, so they reach it together.
  const culprit = code.ask(fault, fault === 'loop' ? { timeoutMs: 200 } : {})
  expect(await Promise.all([culprit, code.ask('innocent'), code.ask('innocent')])).toEqual([outcome, 'fine', 'fine'])
})

test.for([
  [
    './agent.mjs',
    `export default (_, { signal }) => new Promise(() => { signal.onabort = () => console.log('told'); console.log('began') })`,
  ],
  ['./agent.py#run', `def run(_, context):\n    print("began")\n    context["signal"].wait()\n    print("told")`],
])('%s is told of an abort', async ([module, source]) => {
  const code = await open({ [module.replace('#run', '')]: source }, module)
  const controller = new AbortController()
  const asked = code.ask('', { signal: controller.signal })
  await expect.poll(() => printed).toContain('began')
  controller.abort(new Error('stopped'))
  await expect(asked).rejects.toThrow('stopped')
  await expect.poll(() => printed).toContain('told')
})

test('a conversation never goes on in a process that has not seen its earlier turns', async () => {
  const source = `const turns = {}
    export default (input, context) => {
      if (input === 'exit') process.exit(1)
      return input === 'forgetful' ? 0 : (turns[context.session] = (turns[context.session] ?? 0) + 1)
    }`
  const code = await open({ 'agent.mjs': source }, './agent.mjs')
  const say = (input, session) => code.ask(input, { context: { session } })
  expect([await say('', 'a'), await say('', 'a'), await say('forgetful', 'b')]).toEqual([1, 2, 0])
  await say('exit', 'c')
  expect([await say('', 'a'), await say('forgetful', 'b'), await say('', 'd')]).toEqual([
    { ...failure('could not go on'), status: 503 },
    0,
    1,
  ])
})

test.for([
  ['compiled ahead', '', failure('process.exit')],
  [
    'read by each process',
    'import.meta',
    new CodeUnavailable('./agent.mjs could not be loaded. It was edited while the job ran.'),
  ],
])('code that is %s is not run under its old hash after an edit', async ([, head, outcome]) => {
  const code = await open({ 'agent.mjs': `${head}\nexport default () => process.exit(1)` }, './agent.mjs')
  await code.start()
  writeFiles({ 'agent.mjs': 'export default () => "new"' }, code.folder)
  expect([await code.ask(''), await code.ask('').catch((error) => error)]).toEqual([failure('process.exit'), outcome])
})

// Each call waits until both have begun, and then blocks.
test.for([
  [
    './agent.mjs',
    `let count = 0
    export default async (together) => {
      for (count++; count < together; ) await new Promise((resolve) => setTimeout(resolve))
      await new Promise((resolve) => setTimeout(resolve))
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)
      return ''
    }`,
  ],
  [
    './agent.py#run',
    `import asyncio, time
calls = []
async def run(together):
    calls.append(1)
    while len(calls) < together: await asyncio.sleep(0.001)
    await asyncio.sleep(0.001)
    time.sleep(0.1)`,
  ],
])('%s tells the time for which other calls held its process from its own', async ([module, source]) => {
  const code = await open({ [module.replace('#run', '')]: source }, module, { concurrency: 2 })
  const limits = { timeoutMs: 100_000, signal: new AbortController().signal }
  const call = (input) => code.call(JSON.stringify({ input, context: {} }), limits)
  await code.start()
  for (const { heldMs } of await Promise.all([call(2), call(2)])) expect(heldMs).toBeGreaterThan(40)
  expect(await call(1)).toMatchObject({ heldMs: 0 })
})

test('a command gets its input and context, and its failures are errors', async () => {
  vi.stubEnv('FORGE_API_KEY', 'secret')
  const run = async (script, ...args) => (await open({}, ['sh', '-c', script])).ask(...args)
  const large = 'x'.repeat(1_000_000)
  expect(await run('cat', '$HOME é\n')).toEqual({ stdout: '$HOME é\n' })
  expect(await run('cat', { a: [1] })).toEqual({ stdout: '{"a":[1]}' })
  expect(await run('printf "[$FORGE_API_KEY]"', large)).toEqual({ stdout: '[]' })
  expect(await run('cat "$FORGE_CONTEXT_FILE"', '', { context: { large } })).toEqual({ stdout: `{"large":"${large}"}` })
  expect(await run('printf $TRACEPARENT', '', { context: { traceparent: '00-a' } })).toEqual({ stdout: '00-a' })
  expect(await run('echo no key >&2; exit 3', '')).toEqual({ error: 'The command exited with code 3: no key' })
  expect(await run('yes', '')).toEqual(failure('10 MB'))
  expect(await run('sleep 1000', '', { timeoutMs: 50 })).toEqual({ timedOut: true })
  const { stdout } = await run('sleep 1000 & echo $!', '')
  await expect.poll(() => isRunning(Number(stdout))).toBe(false)
})

test('no process outlives a runner that is killed', async () => {
  const folder = writeFiles({
    'agent.mjs': `import { spawn } from 'node:child_process'
      export default () => { console.log('pid %d pid %d', process.pid, spawn('sleep', ['1000']).pid); for (;;); }`,
    'runner.mjs': `import { openCode } from ${JSON.stringify(packageFile('server/src/cli/code/open-code.ts'))}
      for (const source of [{ module: './agent.mjs' }, { command: ['sh', '-c', 'echo pid $$ >&2; sleep 1000'] }]) {
        const code = await openCode({ role: 'agent', folder: import.meta.dirname, concurrency: 1, ...source })
        code.call('{"input":"","context":{}}', { timeoutMs: 1e6, signal: new AbortController().signal })
      }`,
  })
  const runner = spawn(process.execPath, ['--import', 'tsx', path.join(folder, 'runner.mjs')])
  runner.stderr.on('data', (bytes) => (printed += bytes))
  const listPids = () => [...printed.matchAll(/pid (\d+)/g)].map(([, pid]) => Number(pid))
  try {
    await expect.poll(listPids).toHaveLength(3)
    expect(listPids().filter(isRunning)).toHaveLength(3)
  } finally {
    runner.kill('SIGKILL')
  }
  await once(runner, 'exit')
  await expect.poll(() => listPids().filter(isRunning)).toEqual([])
})

test('the hash follows the code that decides the result, and nothing else', async () => {
  const files = {
    ...PROJECT,
    'agent.py': 'from pkg import (\n  used,  # import unused\n)\n"""\nimport unused\n"""\ndef run(text): import late',
    'pkg/used.py': 'from . import deep as d',
    'pkg/deep.py': '',
    'late.py': '',
    'unused.py': '',
    'ask.sh': 'cat\n',
    'faulty.ts': 'import "./lib/slow"\nexport default () => import("./gone")',
  }
  const sources = ['./agent.ts', './agent.py#run', ['sh', './ask.sh'], ['python3', '-m', 'agent'], './faulty.ts']
  const hashAll = (given) => {
    const folder = writeFiles(given)
    return Promise.all(sources.map(async (what) => (await open({}, what, { folder })).hash))
  }
  const hashes = await hashAll(files)
  const crlf = Object.entries(files).map(([name, text]) => [name, text.replaceAll('\n', '\r\n')])
  expect(await hashAll(Object.fromEntries(crlf))).toEqual(hashes)
  const changes = {
    'lib/mood.ts': [0],
    'lib/slow.ts': [0, 4],
    'node_modules/greeting/index.js': [],
    'pkg/deep.py': [1, 3],
    'late.py': [1, 3],
    'unused.py': [],
    'ask.sh': [2],
  }
  for (const [name, changed] of Object.entries(changes)) {
    const after = await hashAll({ ...files, [name]: `${files[name]}\n;` })
    expect(
      after.flatMap((hash, index) => (hash === hashes[index] ? [] : index)),
      name,
    ).toEqual(changed)
  }
  const folder = writeFiles(files)
  expect((await open({}, path.join(folder, 'agent.ts'))).hash).toBe(hashes[0])
  expect((await open({}, './agent.ts#other', { folder })).hash).not.toBe(hashes[0])
})

test('a log that a command names and writes to is no part of its code', async () => {
  const command = ['tee', '-a', 'calls.log']
  const { askAll, read, folder, hash } = await open({ 'calls.log': 'earlier ' }, command)
  expect(await askAll(['one'])).toEqual({ one: { stdout: 'one' } })
  expect(read('calls.log')).toBe('earlier one')
  expect((await open({}, command, { folder })).hash).toBe(hash)
})
