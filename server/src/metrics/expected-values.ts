// What a metric compares an output with: its `value`, by default the expected value, which may list several answers.
import { isJsonObject, getMember, stringifyJson, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { fillValue, parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { jsonrepair } from 'jsonrepair'
import { jsonDifference } from './json-difference.ts'
import { unscoredIfMissing, unscored, type Sample, type Scorer } from './scorer.ts'
import type { Score } from './scores.ts'

interface Options {
  value?: string | string[] | undefined
  list?: Score['list']
  negate?: boolean | undefined
  all?: boolean | undefined
}

const isScalar = (value: Json) => !Array.isArray(value) && !isJsonObject(value)

/** A spreadsheet's cell holds a list as text: as JSON, or in Python's quotes where pandas wrote it. */
export function listInText(text: string) {
  if (!/^\s*\[[^]*\]\s*$/.test(text)) return undefined
  const json = tryParseJson(text)
  if (json !== undefined || !/^\s*\[\s*(['"])[^]*['"]\s*\]\s*$/.test(text)) return json
  try {
    return tryParseJson(jsonrepair(text))
  } catch {
    return undefined
  }
}

/** SQuAD gives each answer's text with its place in the passage, as one object for each or as one of lists. */
const spanText = (answer: Json) =>
  getMember(answer, 'answer_start') === undefined ? answer : (getMember(answer, 'text') ?? answer)

/**
 * The entries of a list of answers. Without `isMeant`, a list of structures is one value, and so is a list of numbers
 * in a text, which mathematics writes for an interval.
 */
export function parseAlternatives(value: Json, isMeant = false) {
  const given = typeof value === 'string' ? listInText(value) : spanText(value)
  if (!Array.isArray(given)) return undefined
  const entries = given.map(spanText)
  const isPlain = entries.every((entry) => (typeof value === 'string' ? typeof entry === 'string' : isScalar(entry)))
  return isPlain || isMeant ? entries : undefined
}

function parseList(output: string) {
  const list = listInText(output)
  return Array.isArray(list) ? list : undefined
}

type Compare = (output: string, values: string[], sample: Sample) => Score | Promise<Score>

function marked(result: Score | Promise<Score>, list: Score['list']) {
  return result instanceof Promise ? result.then((settled) => ({ ...settled, list })) : { ...result, list }
}

/** `compare` gets one value, or the entries of a list. Its result says how a list was read. */
export function compareWithExpected({ value = '{{expected}}', list, negate, all }: Options, compare: Compare): Scorer {
  const templates = [value].flat().map(parseTemplate)
  const needs = templates.flatMap(listPlaceholders)
  const isWrittenList = Array.isArray(value)
  // Forbidding or requiring each entry, or writing the list into the metric, leaves no doubt about how to read it.
  const stated = list ?? (negate || all || isWrittenList ? 'ANY' : undefined)

  function againstOne(output: string, wanted: Json, sample: Sample) {
    if (wanted === '') return unscored('There is nothing to compare with.')
    // Two spellings of one list are equal.
    const seen = Array.isArray(wanted) ? parseList(output) : undefined
    const text = jsonToText(wanted)
    return compare(seen ? (jsonDifference(seen, wanted, false) ? stringifyJson(seen) : text) : output, [text], sample)
  }

  return {
    needs,
    score(sample) {
      const missing = unscoredIfMissing(needs, sample)
      if (missing) return missing
      const { output } = sample.transcript
      const filled = templates.map((template) => fillValue(template, sample.lookUp) ?? '')
      // Text that the metric itself spells out is never a list, whatever it looks like.
      const lists = filled.map((each, index) =>
        typeof templates[index]?.[0] === 'object' ? parseAlternatives(each, stated !== undefined) : undefined,
      )
      const entries = isWrittenList ? filled.flatMap((each, index) => lists[index] ?? [each]) : lists[0]
      if (!entries) return againstOne(output, filled[0] ?? '', sample)

      const reading = stated ?? (parseList(output) ? 'WHOLE' : 'ANY')
      if (reading === 'WHOLE') return marked(againstOne(output, entries, sample), reading)
      const values = entries.flatMap((entry) =>
        entry === null || jsonToText(entry).trim() === '' ? [] : jsonToText(entry),
      )
      if (values.length === 0 && !negate) return unscored('The list of expected values is empty.')
      return marked(compare(output, values, sample), reading)
    },
  }
}

const rank = ({ passed, score }: Score) => (passed === null ? -1 : Number(passed) + (score ?? 0))

/** Of several acceptable answers, the best counts. One that the metric cannot read counts only if it can read none. */
export const pickBestScore = (values: string[], compare: (value: string) => Score) =>
  values.map(compare).reduce((best, result) => (rank(result) > rank(best) ? result : best))
