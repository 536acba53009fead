// A function in a JavaScript, TypeScript or Python file.
import path from 'node:path'
import type { CodeRole, LocalCode } from '@broks-forge/sdk/code/local-code'
import { badInput } from '@broks-forge/sdk/errors'
import { formatList } from '@broks-forge/sdk/format'
import { packageFile } from '../../platform/package-root.ts'
import { findProgram, findUpwards, isFile, resolveLinks } from './files.ts'
import { hashCode, hashSources, JAVASCRIPT_EXTENSIONS } from './hash.ts'
import type { HostOptions } from './host-messages.ts'
import { createHostPool } from './host-pool.ts'
import { startHost } from './host.ts'
import { tryBundle } from './javascript-bundle.ts'

const EXTENSIONS = [...JAVASCRIPT_EXTENSIONS, '.py']

/** `FORGE_PYTHON` comes first, since it is the only one that is set for Forge alone. */
function findPython(file: string, folder: string) {
  const { FORGE_PYTHON, VIRTUAL_ENV } = process.env
  if (FORGE_PYTHON) {
    const program = findProgram(FORGE_PYTHON, process.cwd())
    if (program) return program
    throw badInput(`FORGE_PYTHON is "${FORGE_PYTHON}", but there is no such program.`)
  }
  const inside = process.platform === 'win32' ? 'Scripts/python.exe' : 'bin/python'
  const program =
    (VIRTUAL_ENV && findProgram(path.resolve(VIRTUAL_ENV, inside), folder)) ||
    (findUpwards(path.dirname(file), `.venv/${inside}`) ??
      findUpwards(folder, `.venv/${inside}`) ??
      findProgram('python3', folder) ??
      findProgram('python', folder))
  if (program) return program
  throw badInput('Python was not found. Activate a virtualenv, put python3 on the PATH, or set FORGE_PYTHON.')
}

type Pool = ReturnType<typeof createHostPool>

const forming = new Map<string | symbol, { names: HostOptions['names']; opening: Promise<Pool> }>()

/** Functions that are started together under one key share a pool, since a process takes longer to start than a small job. */
function joinPool(key: string | symbol, name: string | null, open: (names: HostOptions['names']) => Pool) {
  let group = forming.get(key)
  if (!group) {
    const names: HostOptions['names'] = []
    const opening = Promise.resolve().then(() => {
      forming.delete(key)
      return open(names)
    })
    forming.set(key, (group = { names, opening }))
  }
  return { opening: group.opening, place: String(group.names.push(name) - 1) }
}

interface ModuleOptions {
  role: CodeRole
  folder: string
  concurrency: number
  module: string
}

export async function openModule({ role, module, concurrency, ...given }: ModuleOptions): Promise<LocalCode> {
  const folder = resolveLinks(given.folder)
  const [, written = module, name] = /^(.+)#([^#/\\]+)$/.exec(module) ?? []
  const file = resolveLinks(path.resolve(folder, written))
  const extension = path.extname(file)
  const sources = await hashSources(file, folder)
  const tsconfig = findUpwards(path.dirname(file), 'tsconfig.json')
  const options: Omit<HostOptions, 'names'> = { role, folder, file, written, tsconfig, esModules: sources.esModules }
  let hasStarted = false

  function findCommand(): string[] {
    if (!isFile(file)) throw badInput(`There is no file ${file}.`)
    if (!EXTENSIONS.includes(extension)) throw badInput(`A module's name must end in ${formatList(EXTENSIONS, 'or')}.`)
    if (extension === '.py') return [findPython(file, folder), '-u', packageFile('server', 'dist', 'python-host.py')]
    return [process.execPath, packageFile('server', 'dist', 'javascript-host.mjs')]
  }

  const openPool = (names: HostOptions['names']) =>
    createHostPool(names.length > 1 ? written : module, concurrency * names.length, async (onChange) => {
      const command = findCommand()
      if (!hasStarted && sources.isSelfContained) options.bundle = await tryBundle(sources.files)
      // A later process reads the files again, and its results would be stored under the first hash.
      if (hasStarted && !options.bundle && (await hashSources(file, folder)).digest !== sources.digest)
        throw badInput('It was edited while the job ran.')
      hasStarted = true
      return startHost([...command, JSON.stringify({ ...options, names })], folder, onChange)
    })

  // A concurrency of 1 is for code that cannot take a second call while one is under way.
  const isShared = role === 'scorer' && extension !== '.py' && concurrency > 1
  const key = isShared ? [folder, file, sources.digest].join('\0') : Symbol(module)
  let joined: ReturnType<typeof joinPool> | undefined
  const join = () => (joined ??= joinPool(key, name ?? null, openPool))
  return {
    hash: hashCode([name ?? 'default', sources.digest]),
    start: async () => (await join().opening).start(),
    call: async (request, limits) => (await join().opening).call(join().place, request, limits),
    close: async () => (await joined?.opening)?.close(),
  }
}
