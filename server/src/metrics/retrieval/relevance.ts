// Which documents an item holds to be relevant, and how much.
import { truncate } from '@broks-forge/sdk/format'
import { isJsonObject, jsonToText, stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { jsonrepair } from 'jsonrepair'
import { readDocumentId, toDocumentId } from '../../agents/documents.ts'
import { firstAt } from '../../agents/replies/parsed-reply.ts'

const GRADE = firstAt('grade', 'relevance', 'rel', 'score')
const MAX_GRADE = 1e9

/** A spreadsheet's cell holds JSON, the same in Python's quotes where pandas wrote it, or ids with commas between them. */
function parseCell(text: string) {
  if (!/^\s*[[{]/.test(text)) return text.split(/[,\n]/).filter((id) => id.trim() !== '')
  try {
    return tryParseJson(text) ?? (/^\s*[[{\s]+'[^]*[\]}]\s*$/.test(text) ? tryParseJson(jsonrepair(text)) : undefined)
  } catch {
    return undefined
  }
}

function toGrade(given: Json) {
  if (typeof given === 'boolean') return Number(given)
  const text = jsonToText(given).trim()
  return text === '' ? Number.NaN : Number(text)
}

/** Each id's grade, which is 1 where the cell gives none. A text in their place says what is wrong with the cell. */
export function parseRelevance(cell: Json): Map<string, number> | string {
  const value = typeof cell === 'string' ? parseCell(cell) : cell
  if (value === undefined) return 'is not valid JSON'
  const entries = isJsonObject(value)
    ? Object.entries(value).map(([id, grade]) => ({ id: toDocumentId(id), grade, entry: { [id]: grade } }))
    : [value].flat().map((entry) => ({ id: readDocumentId(entry), grade: GRADE(entry) ?? 1, entry }))
  const grades = new Map<string, number>()
  for (const { id, grade: given, entry } of entries) {
    const grade = toGrade(given)
    const shown = () => truncate(stringifyJson(entry), 100)
    if (id === null) return `has ${shown()}, which is neither an id nor an object with an "id"`
    if (!(Math.abs(grade) <= MAX_GRADE)) return `has ${shown()}, whose grade is not a number such as 0, 1 or 2`
    if ((grades.get(id) ?? grade) !== grade) return `gives "${truncate(id, 100)}" two grades`
    grades.set(id, grade)
  }
  return grades
}
