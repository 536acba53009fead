// The local files that a Python file imports. It reads the text, since starting Python would take longer.
import fs from 'node:fs'
import path from 'node:path'
import { isFile, isInstalled } from './files.ts'

const COMMENT_OR_STRING = /#.*|("""|''')(?:\\[^]|[^\\])*?\1|(["'])(?:\\[^]|[^\\\n])*?\2/g
const IMPORT =
  /(?:^|[;:])[ \t]*(?:from\b[ \t]*(\.*)[ \t]*([\p{ID_Continue}.]*?)[ \t]*\b)?import\b[ \t]*(\([^)]*|[^;\n]*)/gmu

/** Where `python-host.py` has Python look, in its order. */
function listRoots(entry: string, folder: string) {
  let top = path.dirname(entry)
  while (isFile(path.join(top, '__init__.py')) && path.dirname(top) !== top) top = path.dirname(top)
  const given = process.env.PYTHONPATH?.split(path.delimiter) ?? []
  // A project that is installed for editing has its packages in `src`.
  return [top, path.dirname(entry), folder, ...[...given, 'src'].map((each) => path.resolve(folder, each))]
}

/** The module, and the packages on the way to it. */
const listModuleFiles = (root: string, parts: string[]) =>
  parts
    .map((_, index) => path.join(root, ...parts.slice(0, index + 1)))
    .flatMap((each) => [path.join(each, '__init__.py'), `${each}.py`].find(isFile) ?? [])

export function findPythonImports(file: string, entry: string, folder: string) {
  const code = fs
    .readFileSync(file, 'utf8')
    .replace(/^\uFEFF|\r/g, '')
    .replace(COMMENT_OR_STRING, '')
    .replaceAll('\\\n', ' ')
  const roots = listRoots(entry, folder)
  const imported = [...code.matchAll(IMPORT)].flatMap(([, dots = '', from = '', names = '']) => {
    const bases = dots ? [path.resolve(file, '../'.repeat(dots.length))] : roots
    return names.split(',').flatMap((name) => {
      const parts = `${from}.${/[\p{ID_Continue}.]+/u.exec(name)?.[0] ?? ''}`.split('.').filter(Boolean)
      return bases.map((base) => listModuleFiles(base, parts)).find((files) => files.length > 0) ?? []
    })
  })
  const here = path.dirname(file)
  const packages = [path.join(path.basename(file) === '__init__.py' ? path.dirname(here) : here, '__init__.py')]
  return [...packages.filter(isFile), ...imported].filter((each) => !isInstalled(each, path.dirname(entry)))
}
