// Reads a config and the files that it names, and knows where each value was written.
import fs from 'node:fs'
import path from 'node:path'
import { badInput, errorMessage, systemErrorCode } from '@broks-forge/sdk/errors'
import { globSync, isDynamicPattern } from 'tinyglobby'
import { isMap, isScalar, isSeq, type ParsedNode } from 'yaml'
import { parseYaml } from '../../../platform/yaml.ts'
import { LeftOver } from '../report.ts'
import { isRecord } from '../runtime/assertion.ts'

const MAX_FILE_BYTES = 50_000_000

export const JAVASCRIPT_FILE = /\.[cm]?[jt]s$/i
export const DATA_FILE = /\.(json|ya?ml)$/i

export const isFileUrl = (value: unknown): value is `file://${string}` =>
  typeof value === 'string' && value.startsWith('file://')

/** As in `file://checks.py:grade`. */
export function parseReference(reference: string) {
  const written = reference.replace(/^file:\/\//, '')
  const [, file = written, name] = /^(.+\.(?:[cm]?[jt]s|py|rb)):([\w.$]+)$/i.exec(written) ?? []
  return { file, name, isCode: JAVASCRIPT_FILE.test(file) || /\.(py|rb)$/.test(file) }
}

export class Source {
  readonly folder: string
  /** By an object's keys, and by `null` for the object itself. */
  readonly #places = new WeakMap<object, Map<string | null, string>>()
  readonly #documents = new Map<string, unknown>()
  readonly #file: string

  constructor(file: string) {
    this.#file = file
    this.folder = path.dirname(path.resolve(file))
  }

  /** A path as the user would type it where the command runs. */
  show(file: string) {
    return path.isAbsolute(this.#file) ? this.resolve(file) : path.relative('.', this.resolve(file))
  }

  resolve(file: string) {
    return path.resolve(this.folder, file)
  }

  locate(holder: object, key?: string | number) {
    const places = this.#places.get(holder)
    const entry = this.#places.get(Object(Reflect.get(holder, key ?? '')))
    return places?.get(String(key)) ?? entry?.get(null) ?? places?.get(null) ?? this.#file
  }

  /** For a value that was made from a row or a text. */
  place<Value extends object>(value: Value, place: string) {
    this.#places.set(value, new Map([[null, place]]))
    return value
  }

  readBytes(file: string) {
    try {
      const stats = fs.statSync(this.resolve(file))
      if (!stats.isFile()) throw new Error('it is not a file')
      if (stats.size > MAX_FILE_BYTES) throw new Error('it is over 50 MB')
      // The system's files, such as a process's environment, give a size of 0.
      return stats.size === 0 ? Buffer.alloc(0) : fs.readFileSync(this.resolve(file))
    } catch (error) {
      if (systemErrorCode(error) === 'ENOENT') throw new LeftOver(`The file ${this.show(file)} does not exist.`)
      throw new LeftOver(`Cannot read ${this.show(file)}: ${errorMessage(error)}.`)
    }
  }

  readText(file: string) {
    const bytes = this.readBytes(file)
    try {
      const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
      if (!text.includes('\0')) return text
    } catch {}
    throw new LeftOver(`${this.show(file)} is not UTF-8 text. Save it as UTF-8.`)
  }

  /** The files that a pattern matches, in order of their names. A plain path is given back. */
  findFiles(pattern: string) {
    if (!isDynamicPattern(pattern) || fs.existsSync(this.resolve(pattern))) return [pattern]
    const files = globSync(pattern, { cwd: this.folder, expandDirectories: false }).sort()
    if (files.length === 0) throw new LeftOver(`No file matches ${this.show(pattern)}.`)
    return files
  }

  #recordPlaces(value: unknown, route: string, findPlace: (node: unknown) => string, node?: unknown) {
    if (typeof value !== 'object' || value === null || this.#places.has(value)) return
    const describe = (at: unknown, keys: string) => `${findPlace(at)}${keys && ` (${keys})`}`
    const places = new Map<string | null, string>([[null, describe(node, route)]])
    this.#places.set(value, places)
    const pairs = new Map(isMap(node) ? node.items.map((pair) => [isScalar(pair.key) && String(pair.key), pair]) : [])
    for (const [key, entry] of Object.entries(value)) {
      const inner = Array.isArray(value) ? `${route}[${key}]` : `${route}${route && '.'}${key}`
      const child = isSeq(node) ? node.items[Number(key)] : pairs.get(key)?.value
      places.set(key, describe(pairs.get(key)?.key ?? child ?? node, inner))
      this.#recordPlaces(entry, inner, findPlace, child ?? node)
    }
  }

  #parseJson(text: string, place: string) {
    let value: unknown
    try {
      value = JSON.parse(text)
    } catch {
      // The parser's message quotes the text, which may hold a key.
      throw new LeftOver(`${place} is not valid JSON.`)
    }
    this.#recordPlaces(value, '', () => place)
    return value
  }

  parseYaml(text: string, name: string): unknown {
    const { document, findLine } = parseYaml(
      text.replace(/\r\n?/g, '\n'),
      (line, message) => new LeftOver(`${name}:${line}: ${message}`),
    )
    const value: unknown = document.toJS({ maxAliasCount: -1 })
    const findPlace = (node: unknown) => `${name}:${findLine((node as ParsedNode | null)?.range[0] ?? 0)}`
    this.#recordPlaces(value, '', findPlace, document.contents)
    return value
  }

  /** JSON, JSON Lines or YAML, with each `$ref` that leads somewhere replaced by its target. */
  readData(file: string): unknown {
    const key = this.resolve(file)
    if (this.#documents.has(key)) return this.#documents.get(key)
    const [text, name] = [this.readText(file), this.show(file)]
    const value = /\.jsonl$/i.test(file)
      ? text.split('\n').flatMap((line, index) => (line.trim() ? [this.#parseJson(line, `${name}:${index + 1}`)] : []))
      : /\.json$/i.test(file) && !this.#isConfig(file)
        ? this.#parseJson(text, name)
        : this.parseYaml(text, name)
    this.#documents.set(key, value)
    const resolved = this.#resolveRefs(value, file, [], new Set())
    this.#documents.set(key, resolved)
    return resolved
  }

  #findTarget(ref: string, from: string) {
    const [name = '', pointer = ''] = ref.replace(/^file:\/\//, '').split('#')
    const file = name ? path.resolve(path.dirname(this.resolve(from)), name) : from
    if (/^\w+:\/\//.test(name) || !fs.existsSync(this.resolve(file))) return undefined
    let target = this.readData(file)
    for (const step of pointer.split('/').slice(1)) {
      const key = step.replaceAll('%20', ' ').replaceAll('~1', '/').replaceAll('~0', '~')
      target = target instanceof Object && Object.hasOwn(target, key) ? Reflect.get(target, key) : undefined
    }
    return { target, file }
  }

  /** A reference inside a JSON Schema is the schema's own, and stays. So does one that leads back to itself. */
  #resolveRefs(value: unknown, file: string, open: unknown[], done: Set<unknown>): unknown {
    if (typeof value !== 'object' || value === null || done.has(value)) return value
    if (isRecord(value) && typeof value.$ref === 'string') {
      const { $ref, ...siblings } = value
      const found =
        /^#(\/(\$defs|definitions)\/.*)?$/.test($ref) && !this.#isConfig(file)
          ? undefined
          : this.#findTarget($ref, file)
      if (found?.target === undefined || [...open, value].includes(found.target)) return value
      const target = this.#resolveRefs(found.target, found.file, [...open, value], done)
      if (!isRecord(target) || Object.keys(siblings).length === 0) return target
      return this.place({ ...target, ...(this.#resolveRefs(siblings, file, open, done) as object) }, this.locate(value))
    }
    for (const [key, entry] of Object.entries(value)) {
      const resolved = this.#resolveRefs(entry, file, [...open, value], done)
      if (resolved !== entry) Object.defineProperty(value, key, { value: resolved })
    }
    done.add(value)
    return value
  }

  #isConfig(file: string) {
    return this.resolve(file) === path.resolve(this.#file)
  }

  /** What a `file://` stands for where data is expected. A pattern gives one list. */
  load(reference: string): unknown {
    const { file } = parseReference(reference)
    const read = (name: string) => (DATA_FILE.test(name) ? this.readData(name) : this.readText(name))
    const files = this.findFiles(file)
    return files[0] === file ? read(file) : files.flatMap(read)
  }

  /** A copy with each `file://` that is not code loaded. */
  loadAll(value: unknown, depth = 0): unknown {
    if (depth > 100) throw new LeftOver('Its files refer to each other in a circle.')
    if (isFileUrl(value) && parseReference(value).isCode)
      throw new LeftOver(`${value} is code, and an import runs none.`)
    if (isFileUrl(value)) return this.loadAll(this.load(value), depth + 1)
    if (Array.isArray(value)) return value.map((entry) => this.loadAll(entry, depth + 1))
    if (!isRecord(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, this.loadAll(entry, depth + 1)]))
  }

  /** The file that the command was given, whose faults end the import. */
  readOrRefuse<Result>(read: (file: string) => Result) {
    try {
      return read(path.resolve(this.#file))
    } catch (error) {
      throw error instanceof LeftOver ? badInput(error.message) : error
    }
  }
}
