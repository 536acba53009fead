import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'

function findRoot(folder: string): string {
  if (existsSync(path.join(folder, 'prisma', 'migrations'))) return folder
  if (path.dirname(folder) === folder) throw new Error('The broks-forge package is incomplete; install it again.')
  return findRoot(path.dirname(folder))
}

const root = findRoot(import.meta.dirname)

/** A file that ships in the package, whether this code runs from its source or from the bundle. */
export const packageFile = (...parts: string[]) => path.join(root, ...parts)

export const forgeVersion = () =>
  (JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string }).version
