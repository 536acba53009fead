// Reads a judge's verdict. When in doubt there is none: a guess would put a wrong number on record.
import { getMember, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { jsonrepair } from 'jsonrepair'
import { splitReasoning } from '../../agents/replies/reasoning-tags.ts'

/** A null score says that the judge cannot tell. */
export type JudgeVerdict = { score: number | null; reasoning: string | null; saysFailed?: true } | { fault: string }

/** Where the object that opens at `start` closes, or -1. */
function endOfObject(text: string, start: number) {
  let depth = 0
  let isInString = false
  for (let at = start; at < text.length; at++) {
    const character = text[at]
    if (isInString && character === '\\') at++
    else if (character === '"') isInString = !isInString
    else if (!isInString && character === '{') depth++
    else if (!isInString && character === '}' && --depth === 0) return at + 1
  }
  return -1
}

/** The outermost JSON objects in a text, or null if one is left open. */
function findObjects(text: string) {
  const objects: string[] = []
  const opening = /\{\s{0,200}(?:["'“]|\/[/*]|(?:score|reason(?:ing)?) ?:)/g
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const end = endOfObject(text, match.index)
    if (end < 0) return null
    objects.push(text.slice(match.index, end))
    opening.lastIndex = end
  }
  return objects
}

const SCORE = /(?<![\\\w]|\\["'])["'“]?score["'”]?\s*:\s*["']?([^\s,"'}]*)/g

/** Models put a raw line break, a comment, a trailing comma or LaTeX's `\(` in their JSON. */
function parseLoosely(object: string) {
  const exact = tryParseJson(object)
  // A repair must not choose between two scores.
  if (exact !== undefined || new Set(Array.from(object.matchAll(SCORE), ([, score]) => score)).size > 1) return exact
  try {
    return tryParseJson(jsonrepair(object))
  } catch {
    return undefined
  }
}

const SCORE_IN_PROSE =
  /\b(?:(?:score|grade|rating)[*_ ]{0,3}(?:[:=]|is|should be)|(?:give|score|rate) (?:it|this)(?: a)?(?: score of)?)[*_\s]{0,6}(-?\d{0,9}\.?\d{1,20})(?: ?(?:\/|out of) ?(\d+))?/gi

/** The scores that a reply states outside its objects, as in "Score: 0". */
function scoresInProse(text: string, objects: string[]) {
  let end = 0
  const before = objects.map((object) => {
    const start = text.indexOf(object, end)
    const prose = text.slice(end, start)
    end = start + object.length
    return prose
  })
  const stated = [...before, text.slice(end)].join('{}').matchAll(SCORE_IN_PROSE)
  return Array.from(stated, ([, score, outOf = 1]) => Number(score) / Number(outOf))
}

const readScore = (score: Json | undefined) =>
  score === null ? null : Number(jsonToText(score ?? '').trim() || Number.NaN)

/** Spacing and the spelling of numbers aside. */
const normalizeText = (text: string) =>
  text
    .replace(/\s/g, '')
    .replace(/(\.\d*?)0{1,20}(?=[,}"])/g, '$1')
    .replace(/\.(?=[,}"])/g, '')

/**
 * `graded` is the text under judgement. A verdict that the judge merely quotes from it is not the judge's. In prose that
 * `wasCut` at a token limit, a verdict may be only a draft.
 */
export function parseJudgeVerdict(reply: string, graded: string, wasCut = false, mayAbstain = false): JudgeVerdict {
  const text = splitReasoning(reply).output.trim()
  if (text === '') return { fault: reply.trim() === '' ? 'it was empty' : 'it was cut off while reasoning' }
  const objects = findObjects(text)
  if (!objects) return { fault: 'its JSON was cut off' }
  const squeezed = normalizeText(graded)
  const isWholeReply = objects.length === 1 && text.replace(/^```\w*|```$/g, '').trim() === objects[0]
  if (wasCut && !isWholeReply) return { fault: 'it was cut off at the token limit' }
  const verdicts = objects
    .filter((object) => object.search(SCORE) >= 0 && (isWholeReply || !squeezed.includes(normalizeText(object))))
    .map(parseLoosely)
  if (verdicts.length === 0) return { fault: 'it had no {"score": …}' }
  if (verdicts.includes(undefined)) return { fault: 'its JSON was not valid' }

  const scores = new Set(verdicts.map((verdict) => readScore(getMember(verdict, 'score'))))
  const [score = Number.NaN] = scores
  if (new Set([...scores, ...scoresInProse(text, objects)]).size > 1) return { fault: 'it gave more than one score' }
  if (score === null ? !mayAbstain : !(score >= 0 && score <= 1))
    return { fault: 'its score was not a number from 0 to 1' }
  const reasoning = getMember(verdicts.at(-1), 'reasoning') ?? getMember(verdicts.at(-1), 'reason')
  // A rubric may ask for `pass` beside the score.
  const saysFailed = getMember(verdicts.at(-1), 'pass') === false
  return { score, reasoning: typeof reasoning === 'string' ? reasoning : null, ...(saysFailed && { saysFailed }) }
}
