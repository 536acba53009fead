// Runs an entry point of the build. Each chunk is a function, which is compiled through the code cache.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import v8 from 'node:v8'
import vm from 'node:vm'
import { isMainThread } from 'node:worker_threads'
import { openCodeCache } from './code-cache.ts'

type Chunk = (
  module: { exports: unknown },
  require: (name: string) => unknown,
  ...place: [file: string, folder: string, url: string]
) => void

export function launch(folder: string, entry: string) {
  // Prisma's query compiler is WebAssembly that runs about once a query shape. By default V8 spends a third of a start's CPU
  // on optimizing it; with this budget it optimizes only what stays hot. It is set here, as bytecode is tied to the flags.
  if (isMainThread) v8.setFlagsFromString('--wasm-tiering-budget=200000000')
  const requirePackage = createRequire(path.join(folder, entry))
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
  process.once('exit', () => {
    const { tag, cache, scripts } = batch
    const isComplete = [...scripts.values()].every(({ cachedDataRejected }) => cachedDataRejected === false)
    if (!isComplete && tag === v8.cachedDataVersionTag()) cache?.write(scripts)
  })
  load(`./${entry}`)
}
