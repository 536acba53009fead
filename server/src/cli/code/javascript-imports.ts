// The local files that a JavaScript or TypeScript file imports, found by the compiler that also loads it.
import { createRequire, isBuiltin } from 'node:module'
import path from 'node:path'
import type * as esbuild from 'esbuild'
import { findUpwards, isFile, isInstalled } from './files.ts'

export interface Source {
  imports: string[]
  /** It is JSON, or an ES module that imports no package. */
  isSelfContained?: boolean
  isEsModule?: boolean
  /** It has top-level await, or imports a package that cannot be required. */
  needsEsModule?: boolean
}

/** `import` would first scan all of it for its exports. */
export const loadEsbuild = () => createRequire(import.meta.url)('esbuild') as typeof esbuild

const isRelative = (specifier: string) => specifier.startsWith('.')

function memoize<T>(cache: Map<string, T>, key: string, compute: () => T) {
  if (!cache.has(key)) cache.set(key, compute())
  return cache.get(key) as T
}

/** With `isDeep`, one build reads the file and all that it imports. */
async function scan(file: string, entry: string, isDeep: boolean, hasTopLevelAwait: boolean) {
  const folder = path.dirname(file)
  const isLocal = (each: string) => path.isAbsolute(each) && !isInstalled(each, path.dirname(entry)) && isFile(each)
  const scopes = new Map<string, string>()
  const resolutions = new Map<string, Promise<esbuild.OnResolveResult>>()
  let needsEsModule = hasTopLevelAwait

  async function resolve(build: esbuild.PluginBuild, { path: specifier, kind, resolveDir }: esbuild.OnResolveArgs) {
    const find = async (as: esbuild.ImportKind) =>
      (await build.resolve(specifier, { kind: as, resolveDir, pluginData: true })).path
    const found = await find(kind)
    if (found && kind === 'import-statement' && !isRelative(specifier) && !(await find('require-call')))
      needsEsModule = true
    return { path: found || specifier, external: !(isDeep && isLocal(found)) }
  }

  const setup = (build: esbuild.PluginBuild) =>
    build.onResolve({ filter: isDeep ? /^[^.]/ : /^/ }, (args) => {
      const { path: specifier, kind, resolveDir, pluginData } = args
      if (kind === 'entry-point' || pluginData || isBuiltin(specifier)) return undefined
      // `build.resolve` reads its folders anew each time, and a name means the same throughout a package.
      const scope = memoize(scopes, resolveDir, () =>
        ['package.json', 'tsconfig.json'].map((name) => findUpwards(resolveDir, name)).join(),
      )
      const key = [isRelative(specifier) ? resolveDir : scope, kind, specifier].join('\0')
      return memoize(resolutions, key, () => resolve(build, args))
    })

  const { metafile } = await loadEsbuild().build({
    entryPoints: [file],
    absWorkingDir: folder,
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    format: 'esm',
    conditions: [],
    supported: { 'top-level-await': hasTopLevelAwait },
    plugins: [{ name: 'local-files', setup }],
    logLevel: 'silent',
  })

  // They include each file that fits an import of a template, such as `./tools/${name}.ts`.
  const inputs = Object.keys(metafile.inputs)
    .sort()
    .map((name) => path.resolve(folder, name))
    .filter(isLocal)
  return Object.entries(metafile.inputs).map(([name, { imports, format }]): [string, Source] => {
    const own = path.resolve(folder, name)
    const imported = imports
      .map((each) => (each.external ? each.path : path.resolve(folder, each.path)))
      .filter((each) => !isBuiltin(each))
    const local = imported.filter(isLocal)
    const isEsModule = format === 'esm' && !own.endsWith('.json')
    const isSelfContained = own.endsWith('.json') || (isEsModule && local.length === imported.length)
    return [own, { imports: own === file ? [...local, ...inputs] : local, isSelfContained, isEsModule, needsEsModule }]
  })
}

/** Describes `file`, and any others that were read on the way. */
export async function scanJavaScript(file: string, entry: string): Promise<[string, Source][]> {
  // One fault fails a whole build, even in a file that is never loaded. Then each file is read by itself.
  for (const isDeep of file === entry ? [true, false] : [false])
    for (const hasTopLevelAwait of [false, true]) {
      try {
        return await scan(file, entry, isDeep, hasTopLevelAwait)
      } catch (error) {
        const { errors } = error as Partial<esbuild.BuildFailure>
        if (!errors) throw error
        if (!errors.some(({ text }) => /top-level await/i.test(text))) break
      }
    }
  // Loading the file reports what is wrong with it.
  return []
}
