// Runs an entry point of the build. Each chunk is a function, which is compiled through the code cache.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import v8 from 'node:v8'
import vm from 'node:vm'
import { isMainThread } from 'node:worker_threads'
import { openCodeCache } from './code-cache.ts'
import { endingChannel } from './ending.ts'

type Chunk = (
  module: { exports: unknown },
  require: (name: string) => unknown,
  ...place: [file: string, folder: string, url: string]
) => void

/**
 * Prisma's query compiler is WebAssembly that runs about once a query shape. With these, V8 compiles it ahead on other
 * threads, and optimizes only what stays hot, where it would spend a third of a start's CPU on optimizing.
 */
const WASM_FLAGS = ['--no-wasm-lazy-compilation', '--wasm-tiering-budget=1000000000']

export function launch(folder: string, entry: string) {
  const requirePackage = createRequire(path.join(folder, entry))
  if (isMainThread) {
    // Bytecode holds only under the flags with which it was made. So Node's own is used before they change, and ours after.
    for (const name of ['node:child_process', 'node:http', 'node:tls']) requirePackage(name)
    for (const flag of WASM_FLAGS) v8.setFlagsFromString(flag)
  }
  const modules = new Map<string, { exports: unknown }>()

  const openBatch = (tag: number) => ({
    tag,
    cache: openCodeCache(folder, tag),
    scripts: new Map<string, vm.Script>(),
  })
  /** What was loaded since the flags last changed. */
  let batch = openBatch(v8.cachedDataVersionTag())

  function load(name: string): unknown {
    if (!name.startsWith('./')) return requirePackage(name)
    const known = modules.get(name)
    if (known) return known.exports
    if (batch.tag !== v8.cachedDataVersionTag()) batch = openBatch(v8.cachedDataVersionTag())
    const filename = path.join(folder, name)
    const script = new vm.Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData: batch.cache?.read(name) })
    const module = { exports: {} }
    modules.set(name, module)
    batch.scripts.set(name, script)
    const run = script.runInThisContext() as Chunk
    run(module, load, filename, folder, pathToFileURL(filename).href)
    return module.exports
  }

  // By now the scripts hold every function that ran. A command that loaded a new chunk has also run more of the others.
  let isSaved = false
  function save() {
    if (isSaved) return
    isSaved = true
    const { tag, cache, scripts } = batch
    const isComplete = [...scripts.values()].every(({ cachedDataRejected }) => cachedDataRejected === false)
    if (!isComplete && tag === v8.cachedDataVersionTag()) cache?.write(scripts)
  }
  endingChannel.subscribe(save)
  process.once('exit', save)
  load(`./${entry}`)
}
