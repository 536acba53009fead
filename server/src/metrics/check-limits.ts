/** Of an item, or of a turn. */
export const MAX_CHECKS = 50
/** Each is a row of a summary, and a column of an export. */
export const MAX_CHECK_KEYS = 200
