// Loads functions from a JavaScript or TypeScript file, as `tsx` would run it.
import nodeModule from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { describeThrown } from '@broks-forge/sdk/code/describe-thrown'
import type { ServedFunction } from '@broks-forge/sdk/code/serve-functions'
import { formatList } from '@broks-forge/sdk/format'
import type { HostOptions } from './host-messages.ts'

/** Without `"type": "module"` in a package.json, tsx compiles to CommonJS, which cannot do all that an ES module can. */
function keepEsModules(files: string[]) {
  // tsx marks what it takes for CommonJS with a query.
  const hook = `const urls = new Set(${JSON.stringify(files.map((file) => pathToFileURL(file).href))})
    export async function resolve(specifier, context, next) {
      const resolved = await next(specifier, context)
      const [url] = resolved.url.split(/[?]|%3Ftsx-/)
      return urls.has(url) ? { ...resolved, url, format: 'module' } : resolved
    }`
  nodeModule.register(`data:text/javascript,${encodeURIComponent(hook)}`)
}

type Exports = Record<string, unknown>

async function importModule({ file, bundle, tsconfig, esModules }: HostOptions): Promise<Exports> {
  process.setSourceMapsEnabled(true)
  if (bundle) return import(pathToFileURL(bundle).href)
  if (tsconfig) process.env.TSX_TSCONFIG_PATH ??= tsconfig
  // @ts-expect-error It has no types, as it is imported only to register its hooks.
  await import('tsx')
  if (esModules.length > 0) keepEsModules(esModules)
  return import(pathToFileURL(file).href)
}

function pickFunction(namespace: Exports, name: string, written: string) {
  // What CommonJS exports is the default export.
  const holders = [namespace, Object(namespace.default) as Exports]
  const holder = holders.find((each) => Object.hasOwn(each, name) && typeof each[name] === 'function')
  if (holder) return (holder[name] as ServedFunction['run']).bind(holder)

  const functions = holders.flatMap((each) => Object.keys(each).filter((key) => typeof each[key] === 'function'))
  const choices = [...new Set(functions)]
    .filter((key) => key !== 'module.exports')
    .map((key) => (key === 'default' ? written : `${written}#${key}`))
  const problem = name === 'default' ? 'has no function as its default export' : `exports no function "${name}"`
  throw `It ${problem}.${choices.length > 0 ? ` Use ${formatList(choices.slice(0, 10), 'or')}.` : ''}`
}

export async function loadFunctions(options: HostOptions) {
  const namespace = await importModule(options)
  return options.names.map((name) => pickFunction(namespace, name ?? 'default', options.written))
}

export function describeLoadError(thrown: unknown, folder: string) {
  const { error } = describeThrown(thrown, folder)
  const [, file, line, column, problem] = /^(.+):(\d+):(\d+): ERROR: (.+)$/m.exec(error) ?? []
  // esbuild counts columns from 0.
  if (file) return `SyntaxError: ${problem} (${path.relative(folder, file)}:${line}:${Number(column) + 1})`
  return error.replace(/\nRequire stack:\n- (.+)(\n- \S+)*/, ' imported from $1').replaceAll(folder + path.sep, '')
}
