// Python writes NaN, Infinity and -Infinity in JSON, which has no such words. They mean what they do in Parquet.

export const NON_FINITE = /(NaN|-?Infinity)/

/** Quicker than the pattern, for the usual text that has none. */
export const mayHoldNonFinite = (text: string) => text.includes('NaN') || text.includes('Infinity')

/** NaN is a missing value, and an infinity is its name as text. */
export const nonFiniteToJson = (word: string) => (word === 'NaN' ? 'null' : `"${word}"`)

const STRING_OR_NON_FINITE = new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?|${NON_FINITE.source}`, 'g')

/** For a whole value, such as a line of JSON Lines. Strings are left as they are. */
export const withoutNonFinite = (source: string) =>
  source.replace(STRING_OR_NON_FINITE, (match, word?: string) => (word ? nonFiniteToJson(word) : match))

/** The same text, in pieces that never end inside one of those words. */
export async function* withWordsWhole(text: AsyncIterable<string>) {
  let held = ''
  for await (const piece of text) {
    const joined = held + piece
    held = /[-a-z]*$/i.exec(joined.slice(-'-Infinity'.length))?.[0] ?? ''
    yield joined.slice(0, joined.length - held.length)
  }
  yield held
}
