import { ForgeError } from '../platform/errors.ts'

export const MAX_ITEMS = 1_000_000
export const MAX_FILE_BYTES = 500_000_000
export const MAX_ITEM_BYTES = 1_000_000
export const MAX_COLUMNS = 1000

/** Values are written out by recursion, which much deeper ones would overflow. */
export const MAX_DEPTH = 200

/** How much raw text a reader holds while it looks for the end of an item. An escape can take six bytes for one. */
export const MAX_RAW_ITEM_LENGTH = 6 * MAX_ITEM_BYTES

export const fileTooLarge = () =>
  new ForgeError('TOO_LARGE', 'A dataset may be at most 500 MB, after inflating. Split the file.')

export const itemTooLarge = (line: number) =>
  new ForgeError('TOO_LARGE', `The item at line ${line} is over the limit of 1 MB an item.`)
