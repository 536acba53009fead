// Puts a reference in the place of each `{ file: NAME }` in a dataset's messages, and notes the files that are used.
import {
  getBaseName,
  listParts,
  mapContents,
  quoteFileName,
  readReference,
  toReference,
  type Attachment,
  type StoredFile,
} from '@broks-forge/sdk/attachments'
import { badInput } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { getMember, isJsonObject, stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { toStorableText } from '@broks-forge/sdk/text'
import { MAX_FILES, MAX_ITEM_FILE_BYTES } from '../limits.ts'

/** By name. A text says what is wrong with a file. */
export type GivenFiles = Map<string, StoredFile | string>

export interface FileOptions {
  /** Whether `{ file: NAME }` is a file in an input. In a turn it always is. */
  files?: boolean | undefined
  /** `unread` leaves each name as it is, for a reading that stores nothing. */
  givenFiles?: GivenFiles | 'unread' | undefined
}

/** With the first item that has it, as in "line 3". */
export type UsedFile = Attachment & { place: string }

const MAX_NAME_LENGTH = 500

const readName = (part: Json) =>
  isJsonObject(part) && typeof part.file === 'string' && Object.keys(part).length === 1 ? part.file : undefined

export class FileCollector {
  /** By hash. */
  readonly used = new Map<string, UsedFile>()
  /** The names that were left unread, each with its first item. */
  readonly unread = new Map<string, string>()
  readonly #options: FileOptions
  /** The path that each upload was taken for, where only their last parts agree. */
  readonly #paths = new Map<string, string>()
  #place = ''
  #itemBytes = 0

  constructor(options: FileOptions) {
    this.#options = options
  }

  #findGiven(name: string, given: GivenFiles) {
    const key = given.has(name) ? name : getBaseName(name)
    const file = given.get(key)
    if (file === undefined)
      throw badInput(`The file ${quoteFileName(name)} is missing. Upload it beside the dataset, under that name.`)
    if (typeof file === 'string') throw badInput(`The file ${quoteFileName(name)} ${file}.`)
    const path = name.replace(/^\.\//, '')
    const other = this.#paths.get(key) ?? path
    if (other !== path)
      throw badInput(
        `${quoteFileName(name)} and ${quoteFileName(other)} would be the same upload. Give them different names.`,
      )
    this.#paths.set(key, path)
    return { ...file, name }
  }

  #use(file: Attachment) {
    const known = this.used.get(file.sha256)
    if (!known) this.used.set(file.sha256, { ...file, place: this.#place })
    else if (known.bytes !== file.bytes || known.mediaType !== file.mediaType)
      throw badInput(`The size or type of ${quoteFileName(file.name)} is not that of the file with its hash.`)
    if ((this.#itemBytes += file.bytes) > MAX_ITEM_FILE_BYTES)
      throw badInput("An item's files may take at most 100 MB together.")
    return toReference({ ...file, name: toStorableText(file.name) })
  }

  #resolvePart(part: Json, takesNames: boolean): Json {
    const stored = readReference(part)
    if (stored) return this.#use(stored)
    const name = takesNames ? readName(part) : undefined
    if (name === undefined) return part
    if (name.trim() === '' || name.length > MAX_NAME_LENGTH)
      throw badInput(`A file's name must have 1 to ${MAX_NAME_LENGTH} characters.`)
    const { givenFiles = new Map() } = this.#options
    if (givenFiles !== 'unread') return this.#use(this.#findGiven(name, givenFiles))
    if (!this.unread.has(name)) this.unread.set(name, this.#place)
    return part
  }

  #resolve(message: Json, takesNames: boolean) {
    const resolved = mapContents(message, (content) =>
      Array.isArray(content)
        ? content.map((part) => this.#resolvePart(part, takesNames))
        : this.#resolvePart(content, takesNames),
    )
    if (this.used.size + this.unread.size > MAX_FILES) throw badInput('A dataset may have at most 100,000 files.')
    return resolved
  }

  /** A quick test, which spares plain texts the rest. A CSV cell can hold a file only as JSON text. */
  mayBeIn(input: Json) {
    return typeof input === 'string' ? this.#options.files === true && /^\s*[[{][^]*"file"/.test(input) : input !== null
  }

  /** Undefined for an input with no file. */
  resolveInput(input: Json, place: () => string) {
    const takesNames = this.#options.files === true
    const value = typeof input === 'string' ? (tryParseJson(input) ?? input) : input
    let hasFile = false
    mapContents(value, (content) => {
      hasFile ||= listParts(content).some((part) => readReference(part) ?? (takesNames && readName(part) !== undefined))
      return content
    })
    if (!hasFile) return undefined
    ;[this.#place, this.#itemBytes] = [place(), 0]
    return this.#resolve(value, takesNames)
  }

  /** Changes the turns in place. */
  resolveTurns(turns: { user: Json }[], place: () => string) {
    if (turns.every(({ user }) => typeof user === 'string')) return
    ;[this.#place, this.#itemBytes] = [place(), 0]
    for (const [index, turn] of turns.entries()) {
      const odd = listParts(turn.user).find(
        (part) => isJsonObject(part) && !readReference(part) && readName(part) === undefined,
      )
      if (odd !== undefined)
        throw badInput(
          `Turn ${index + 1} has ${truncate(stringifyJson(odd), 100)}. A file has only its name: {"file": "receipt.png"}.`,
        )
      turn.user = this.#resolve(turn.user, true)
    }
  }

  /** For the version's content. */
  summarize() {
    const mediaTypes = [...new Set([...this.used.values()].map(({ mediaType }) => mediaType))].sort()
    return this.used.size > 0 ? { count: this.used.size, mediaTypes } : undefined
  }
}

/** An input with only its files' names, so that a changed file makes an edited item and not a new one. */
export function withoutHashes(input: Json) {
  const toName = (part: Json) => (readReference(part) ? { file: getMember(part, 'file') ?? null } : part)
  return mapContents(input, (content) => (Array.isArray(content) ? content.map(toName) : toName(content)))
}
