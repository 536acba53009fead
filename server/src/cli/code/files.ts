// Looking for users' files and programs.
import fs from 'node:fs'
import path from 'node:path'

function attempt<T>(read: () => T) {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** Also false for a text that cannot be a path. */
export const isFile = (file: string) => attempt(() => fs.statSync(file, { throwIfNoEntry: false })?.isFile()) ?? false

export const isExecutable = (file: string) =>
  isFile(file) && attempt(() => fs.accessSync(file, fs.constants.X_OK) ?? true) === true

/** Stack traces and module loaders use real paths. */
export const resolveLinks = (file: string) => attempt(() => fs.realpathSync(file)) ?? path.resolve(file)

export function findUpwards(folder: string, name: string): string | undefined {
  const file = path.join(folder, name)
  if (isFile(file)) return file
  return path.dirname(folder) === folder ? undefined : findUpwards(path.dirname(folder), name)
}

/** As a shell in `folder` would find it. */
export function findProgram(name: string, folder: string) {
  const folders = path.basename(name) === name ? (process.env.PATH ?? '').split(path.delimiter) : ['']
  const endings = process.platform === 'win32' ? ['', '.exe'] : ['']
  return folders
    .flatMap((each) => endings.map((ending) => path.resolve(folder, each, name + ending)))
    .find(isExecutable)
}

/** Whether `file` belongs to a package that was installed for the code in `folder`. */
export const isInstalled = (file: string, folder: string) =>
  path
    .relative(folder, file)
    .split(path.sep)
    .some((part) => /^(node_modules|(site|dist)-packages|\.?venv)$/.test(part))
