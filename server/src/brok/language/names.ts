// Finds the names of a project's things in a question, and the names that match nothing.
import { stemmer } from 'stemmer'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { isMeantAsName, isNamePosition, mayBeAName } from './name-positions.ts'
import { findConcepts, isKnownWord, NAME_PLACEHOLDER, typoDistance, splitWords } from './words.ts'

export interface NamedEntity {
  /** Public. */
  id: string
  name: string
  slug: string
}

export interface NameMention {
  written: string
  /** All that it could mean. */
  candidates: NamedEntity[]
  isExact: boolean
}

/** What stands between two spaces, without the punctuation around it. A hyphenated name is one, and is never split. */
interface Chunk {
  text: string
  words: string[]
  isQuoted: boolean
  isTaken?: boolean
  /** Its position in the sentence is one that only a name can have. */
  isPlaced?: boolean
}

const MAX_CHUNKS = 12

const normalizeName = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}+#]/gu, '')

function splitChunks(text: string): Chunk[] {
  return [...text.matchAll(/["“`]([^"”`]{1,200})["”`]|\S+/g)].flatMap(([whole, quoted]) => {
    const bare = quoted ?? whole.replace(/^[^\p{L}\p{N}§]+|[^\p{L}\p{M}\p{N}+#§]+$/gu, '')
    // "what's" is two ordinary words, and "refund-bot's" is a name.
    const owner = bare.replace(/'s$/i, '')
    return bare === '' ? [] : { text: owner, words: splitWords(bare), isQuoted: quoted !== undefined }
  })
}

const isOrdinary = ({ words, isQuoted, isPlaced }: Chunk) => !isQuoted && !isPlaced && words.every(isKnownWord)

/** A typo in a long word is forgiven. Another digit, or another short word as in "bot-eu" and "bot-us", is another name. */
function isTypoOfName(written: string, name: string) {
  const [a, b] = [normalizeName(written), normalizeName(name)]
  const allowed = b.length >= 10 ? 2 : b.length >= 5 ? 1 : 0
  if (Math.abs(a.length - b.length) > allowed || a.replace(/\D/g, '') !== b.replace(/\D/g, '')) return false
  const shortWords = (text: string) =>
    splitWords(text)
      .filter((word) => word.length <= 2)
      .join()
  const isOtherWord = (word: string) =>
    word.length <= 4 && !splitWords(name).some((own) => typoDistance(word, own) <= 1)
  return (
    typoDistance(a, b) <= allowed && shortWords(written) === shortWords(name) && !splitWords(written).some(isOtherWord)
  )
}

/** "the refund agent" for refund-bot. */
function matchesPartOfName(chunks: Chunk[], name: string) {
  const own = splitWords(name).map(stemmer)
  return chunks.every(
    ({ words, isQuoted }) => !isQuoted && words.length === 1 && own.includes(stemmer(words[0] as string)),
  )
}

const looksLikeAName = ({ text, isQuoted }: Chunk, isFirst: boolean) =>
  isQuoted ||
  /[\p{L}\p{N}][-_./:][\p{L}\p{N}]|\p{Ll}\p{Lu}|\p{L}\d|[^\p{Script=Latin}\P{L}]/u.test(text) ||
  (!isFirst && /^\p{Lu}\p{Ll}/u.test(text))

/** "cost-bot" is made of ordinary words, and is a name all the same. */
const isCompoundName = ({ isTaken, text }: Chunk) =>
  !isTaken && /[-_](?:bot|agent|assistant|prompt|dataset)\b|^(?:bot|agent|prompt|dataset)[-_]/i.test(text)

export function findNames(text: string, things: NamedEntity[]) {
  const chunks = splitChunks(text)
  const spellings = groupBy(
    things.flatMap((thing) =>
      [...new Set([normalizeName(thing.name), normalizeName(thing.slug)])].map((key) => ({ key, thing })),
    ),
    ({ key }) => key,
  )
  const wordsIn = (from: number, to?: number) =>
    chunks
      .slice(from, to)
      .flatMap(({ words }) => words)
      .join(' ')
  const mentions: (NameMention & { at: number; isOrdinary: boolean })[] = []
  function scan(isExact: boolean, match: (run: Chunk[], written: string) => NamedEntity[]) {
    for (let size = Math.min(MAX_CHUNKS, chunks.length); size > 0; size--) {
      for (let at = 0; at + size <= chunks.length; at++) {
        const run = chunks.slice(at, at + size)
        const written = run.map((chunk) => chunk.text).join(' ')
        const candidates = run.some(({ isTaken, text: part }) => isTaken || part === NAME_PLACEHOLDER)
          ? []
          : match(run, written)
        if (candidates.length === 0) continue
        // A name such as "support" may be meant as the word. A provider's is a word for a provider anyway.
        const isAlsoAWord =
          size === 1 &&
          run.every((chunk) => isOrdinary(chunk) && chunk.words.length === 1) &&
          !isMeantAsName(wordsIn(0, at), wordsIn(at + 1))
        const isTheWord =
          isAlsoAWord &&
          findConcepts(splitWords(written)).size > 0 &&
          !candidates.some(({ id }) => id.startsWith('provider:'))
        if (!isTheWord) mentions.push({ written, candidates, isExact, at, isOrdinary: isAlsoAWord })
        for (const [index, chunk] of run.entries())
          Object.assign(chunk, { isTaken: true }, !isAlsoAWord && { words: index === 0 ? [NAME_PLACEHOLDER] : [] })
      }
    }
  }
  scan(true, (_run, written) => spellings.get(normalizeName(written))?.map(({ thing }) => thing) ?? [])

  for (const [at, chunk] of chunks.entries())
    chunk.isPlaced =
      !chunk.isTaken && chunk.words.length === 1 && isNamePosition(wordsIn(0, at), wordsIn(at, at + 1), wordsIn(at + 1))

  const isStrange = (chunk: Chunk | undefined) => chunk !== undefined && !chunk.isTaken && !isOrdinary(chunk)
  scan(false, (run, written) => {
    if (run.length > 4 || !run.some((chunk) => isStrange(chunk) || chunk.words.length > 1)) return []
    const at = chunks.indexOf(run[0] as Chunk)
    const isWholeRun =
      run.every(isStrange) &&
      !isStrange(chunks[at - 1]) &&
      !isStrange(chunks[at + run.length]) &&
      !/^(?:agent |bot )?\d/.test(wordsIn(at + run.length))
    return things.filter(({ name }) => isTypoOfName(written, name) || (isWholeRun && matchesPartOfName(run, name)))
  })

  const isNameless = mentions.every((mention) => mention.isOrdinary)
  const strangers: string[] = []
  for (let at = 0, end = 0; at < chunks.length; at = end + 1) {
    for (end = at; isStrange(chunks[end]);) end++
    const run = end > at ? chunks.slice(at, end) : chunks.slice(at, at + 1).filter(isCompoundName)
    const isSure = run.some((chunk) => chunk.isPlaced || looksLikeAName(chunk, at === 0))
    const isLikely = () => mayBeAName(wordsIn(0, at), wordsIn(at, at + run.length), wordsIn(at + run.length))
    if (run.length === 0 || !(isSure || (isNameless && isLikely()))) continue
    strangers.push(run.map((chunk) => chunk.text).join(' '))
    for (const [index, chunk] of run.entries()) chunk.words = index === 0 ? [NAME_PLACEHOLDER] : []
    if (end > at) end--
  }
  mentions.sort((a, b) => Number(a.isOrdinary) - Number(b.isOrdinary) || a.at - b.at)
  return { mentions, strangers, words: chunks.flatMap(({ words }) => words) }
}
