import { ForgeError } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import { isJsonObject, type Json } from '@broks-forge/sdk/json'
import { formatRecordLocation, type RecordLocation } from './formats/rows.ts'

export const MAX_ITEMS = 1_000_000
export const MAX_FILE_BYTES = 500_000_000
export const MAX_ITEM_BYTES = 1_000_000
export const MAX_COLUMNS = 1000
/** Of those that messages hold. One call may have to send all of an item's. */
export const MAX_FILES = 100_000
export const MAX_ITEM_FILE_BYTES = 100_000_000
export const MAX_TURNS = 100

/** A workbook is held whole, at several times its size. */
export const MAX_WORKBOOK_BYTES = 200_000_000
export const MAX_SHEET_CELLS = 20_000_000

/** A JSON document read with `records` is held whole too. A token is a key, a value or punctuation. */
export const MAX_DOCUMENT_BYTES = 100_000_000
export const MAX_DOCUMENT_TOKENS = 20_000_000

/** So is YAML, at many times its size. There, spaces and line breaks are tokens too. */
export const MAX_YAML_BYTES = 10_000_000
export const MAX_YAML_TOKENS = 2_500_000

/** Values are written out by recursion, which much deeper ones would overflow. */
export const MAX_DEPTH = 200

export const isTooDeep = (value: Json, depth = MAX_DEPTH): boolean =>
  (Array.isArray(value) || isJsonObject(value)) &&
  (depth === 0 || Object.values(value).some((entry) => isTooDeep(entry, depth - 1)))

/** How much raw text a reader holds while it looks for the end of an item. An escape can take six bytes for one. */
export const MAX_RAW_ITEM_LENGTH = 6 * MAX_ITEM_BYTES

export const fileTooLargeError = () =>
  new ForgeError('TOO_LARGE', 'A file may be at most 500 MB, after inflating. Split the dataset into smaller ones.')

export const tooManyItemsError = () =>
  new ForgeError('TOO_LARGE', `A dataset may have at most ${formatCount(MAX_ITEMS)} items. Split the file.`)

export const itemTooLargeError = (place: RecordLocation) =>
  new ForgeError('TOO_LARGE', `The item at ${formatRecordLocation(place)} is over the limit of 1 MB an item.`)
