// The local files that a JavaScript or TypeScript file imports, found by the compiler that also loads it.
import { createRequire, isBuiltin } from 'node:module'
import path from 'node:path'
import type * as esbuild from 'esbuild'
import { isFile, isInstalled } from './files.ts'

/** Resolves each import, and leaves it out of the build, so that one file's faults hide no other file. */
const resolveOnly = (onImportOnly: () => void): esbuild.Plugin => ({
  name: 'resolve-only',
  setup(build) {
    build.onResolve({ filter: /^/ }, async ({ path: specifier, kind, resolveDir, importer, pluginData }) => {
      if (kind === 'entry-point' || pluginData) return undefined
      const resolve = async (as: esbuild.ImportKind) =>
        (await build.resolve(specifier, { kind: as, resolveDir, importer, pluginData: true })).path
      const resolved = await resolve(kind)
      const isPackage = resolved && kind === 'import-statement' && !/^(\.|node:)/.test(specifier)
      if (isPackage && !(await resolve('require-call'))) onImportOnly()
      return { path: resolved || specifier, external: true }
    })
  },
})

/** `import` would first scan all of it for its exports. */
export const loadEsbuild = () => createRequire(import.meta.url)('esbuild') as typeof esbuild

export async function findJavaScriptImports(file: string, entry: string) {
  const folder = path.dirname(file)

  async function scan(hasTopLevelAwait: boolean) {
    let needsEsModule = hasTopLevelAwait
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
      plugins: [resolveOnly(() => (needsEsModule = true))],
      logLevel: 'silent',
    })
    // An import of a template, such as `./tools/${name}.ts`, makes an input of each file that fits.
    const matched = Object.keys(metafile.inputs).map((each) => path.resolve(folder, each))
    const own = metafile.inputs[path.basename(file)]
    const imported = (own?.imports ?? []).map((each) => each.path).filter((each) => !isBuiltin(each))
    const isLocal = (each: string) => path.isAbsolute(each) && isFile(each) && !isInstalled(each, path.dirname(entry))
    return {
      imports: [...imported, ...matched.sort()].filter(isLocal),
      isSelfContained: own?.format === 'esm' && imported.every(isLocal),
      isEsModule: own?.format === 'esm',
      needsEsModule,
    }
  }

  try {
    return await scan(false).catch(() => scan(true))
  } catch (error) {
    if (!(error as Partial<esbuild.BuildFailure>).errors) throw error
    // Loading the file reports what is wrong with it.
    return { imports: [] }
  }
}
