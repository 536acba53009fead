// Counting lines is far quicker than parsing them, so a file with too many items is refused without being parsed.
import { MAX_ITEMS, tooManyItemsError } from '../limits.ts'
import { countLineBreaks } from './rows.ts'

const HAS_CONTENT = /[^\s,;|"]/
const hasOpenQuote = (line: string) => line.includes('"') && line.split('"').length % 2 === 0

/** Whether a file of `size` bytes that starts with `head` could come near the limit. */
export const mayExceedItemLimit = (head: string, size: number) =>
  (size * countLineBreaks(head)) / head.length > MAX_ITEMS / 2

/** Counts from the first item's line. Stops at a line that may not be one item, and leaves the limit to the parser. */
export async function refuseTooManyLines(text: AsyncIterable<string>, firstLine: number, isTable: boolean) {
  let number = 0
  let items = 0
  let partial = ''
  for await (const piece of text) {
    const lines = (partial + piece).split('\n')
    partial = lines.pop() ?? ''
    if (partial.length > piece.length) return
    for (const line of lines) {
      if (++number < firstLine || !HAS_CONTENT.test(line)) continue
      if (isTable ? hasOpenQuote(line) : !line.startsWith('{') || !line.endsWith('}')) return
      items++
    }
    if (items > MAX_ITEMS) throw tooManyItemsError()
  }
}
