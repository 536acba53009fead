// The tool calls that an item expects. A key that went unread would let any arguments pass, so none does.
import { formatQuotedList } from '@broks-forge/sdk/format'
import { isJsonObject, tryParseJson, type Json } from '@broks-forge/sdk/json'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import { ARGUMENT_KEYS, NAME_KEYS, readToolCall, unwrapCall } from '../../agents/replies/tool-calls.ts'

/** Logged calls and other tools' files have these, which say nothing of what is called. */
const ABOUT_THE_CALL = ['id', 'call_id', 'tool_call_id', 'toolCallId', 'index', 'type', 'description']

const filledKeys = (value: Json | undefined) =>
  Object.entries(isJsonObject(value) ? value : {}).flatMap(([key, entry]) => (entry === null ? [] : key))

function readEntry(entry: Json): ToolCall | string {
  const inner = unwrapCall(entry)
  const outer = inner === entry ? [] : filledKeys(entry).filter((key) => key !== 'function' && key !== 'custom')
  const keys = [...outer, ...filledKeys(inner)].filter((key) => !ABOUT_THE_CALL.includes(key))
  const [names, lists] = [NAME_KEYS, ARGUMENT_KEYS].map((known) => keys.filter((key) => known.includes(key)))
  const unread = keys.filter((key) => key !== names?.[0] && key !== lists?.[0])
  if (unread.length > 0)
    return `has a tool with ${formatQuotedList(unread)}, which would go unchecked. A tool has a "name" and "arguments"`
  return readToolCall(entry) ?? 'has a tool with no "name"'
}

/** A cell holds a JSON list, or names with commas between them. A text in place of the calls says what is wrong with it. */
export function parseExpectedTools(cell: Json): ToolCall[] | string {
  const isNames = typeof cell === 'string' && !/^\s*[[{]/.test(cell)
  const list = isNames
    ? cell.split(',').flatMap((name) => name.trim() || [])
    : typeof cell === 'string'
      ? tryParseJson(cell)
      : cell
  if (list === undefined) return 'is not valid JSON'
  const entries = [list].flat(2).map(readEntry)
  return entries.find((entry) => typeof entry === 'string') ?? (entries as ToolCall[])
}
