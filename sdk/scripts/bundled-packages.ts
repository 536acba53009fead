// Each build lists the packages that it inlined, and `sbom.ts` joins the lists.
import fs from 'node:fs'
import path from 'node:path'

export const LIST_FILE = 'bundled-packages.json'

export interface BundledPackage {
  name: string
  version: string
  license?: string
}

export function readPackage(folder: string): BundledPackage {
  const { name, version, license, licenses } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
  // Old packages give an object, or a list of them.
  const names = [license ?? licenses ?? []].flat().map((given) => given.type ?? given)
  return { name, version, license: names.join(' OR ') || undefined }
}

function readNotice(folder: string) {
  const { name, version, license } = readPackage(folder)
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
  return [
    `${name} ${version} (${license})`,
    ...files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8')),
  ].join('\n\n')
}

const listFolders = (files: string[]) =>
  [...new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))].sort()

export const formatNotices = (files: string[]) =>
  [...new Set(listFolders(files).map(readNotice))].join(`\n\n${'-'.repeat(80)}\n\n`)

/** Writes the list and the notices of the installed packages that these files belong to. */
export function recordPackages(files: string[]) {
  fs.writeFileSync(LIST_FILE, JSON.stringify(listFolders(files).map(readPackage)))
  fs.writeFileSync('dist/THIRD_PARTY_NOTICES.txt', formatNotices(files))
}
