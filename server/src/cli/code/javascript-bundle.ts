// Code that needs nothing but its own files is compiled ahead, since the loader takes longer to start than Node does.
import fs from 'node:fs'
import { loadEsbuild } from './javascript-imports.ts'
import { createTemporaryPath } from './processes.ts'

/** Whatever depends on where a file lies, or loads another while it runs. */
const NEEDS_LOADER = /\b(require|module|exports|__dirname|__filename|eval|Worker|fork)\b|\bimport\s*[.(]/

/** `files` are an entry and all that it imports. Gives nothing where the loader could behave in another way. */
export async function tryBundle(files: string[]) {
  const isPlain = (file: string) => file.endsWith('.json') || !NEEDS_LOADER.test(fs.readFileSync(file, 'utf8'))
  if (!files.every(isPlain)) return undefined
  const outfile = createTemporaryPath('.mjs')
  try {
    await loadEsbuild().build({
      entryPoints: files.slice(0, 1),
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: `node${process.versions.node}`,
      conditions: [],
      keepNames: true,
      ignoreAnnotations: true,
      sourcemap: 'inline',
      sourcesContent: false,
      logLevel: 'silent',
    })
    return outfile
  } catch {
    // The loader reports what is wrong.
    return undefined
  }
}
