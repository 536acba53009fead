// Checks an item's turns, goal and checks, and gives them in the one form that is stored, whatever the file's format.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { getMember, isJsonObject, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { toStorableText } from '@broks-forge/sdk/text'
import type { Scenario, ScriptedTurn } from '../datasets/items/scenario.ts'
import { isTooDeep, MAX_DEPTH, MAX_TURNS } from '../datasets/limits.ts'
import type { Role } from '../datasets/mapping.ts'

const TURN_ADVICE: [keys: RegExp, advice: string][] = [
  [
    /^(assistant|agent|bot|ai|reply|response|output|expected|answer)$/i,
    "The agent gives the replies: say what one must be in the turn's `checks`.",
  ],
  [/^(role|content)$/, "List only the user's messages. To send a chat as one request, make it the item's input."],
  [/^file$/, 'A file goes under `user`.'],
]

const isPlain = (value: Json) => !Array.isArray(value) && !isJsonObject(value)
const isBlank = (value: Json) => value === null || (typeof value === 'string' && value.trim() === '')

function toStorable(value: Json): Json {
  if (typeof value === 'string') return toStorableText(value)
  if (Array.isArray(value)) return value.map(toStorable)
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [toStorableText(key), toStorable(member)]))
}

/** A CSV cell can hold a list only as JSON text. */
function parseList(value: Json, name: string, example: string) {
  if (isBlank(value)) return []
  const list = typeof value === 'string' ? tryParseJson(value) : value
  if (!Array.isArray(list))
    throw badInput(
      `${name} must be a list${list === undefined ? ', or the JSON text of one' : ''}, such as ${example}.`,
    )
  if (isTooDeep([list])) throw badInput(`${name} are nested over ${MAX_DEPTH} deep.`)
  return list.map(toStorable)
}

const parseCheckList = (value: Json, name: string) =>
  parseList(value, name, '[{"type": "CONTAINS", "value": "refund"}]')

function parseMessage(user: Json, number: number): Json {
  const parts = [user].flat()
  if (parts.length === 0 || parts.some(isBlank))
    throw badInput(`Turn ${number} has no message. Write what the user says under \`user\`.`)
  if (!parts.every((part) => isPlain(part) || getMember(part, 'file') !== undefined))
    throw badInput(
      `The \`user\` of turn ${number} must be a text, a file such as {"file": "receipt.png"}, or a list of them.`,
    )
  const toPart = (part: Json) => (isPlain(part) ? jsonToText(part) : part)
  return Array.isArray(user) ? user.map(toPart) : toPart(user)
}

function parseTurn(turn: Json, index: number): ScriptedTurn {
  const number = index + 1
  if (Array.isArray(turn))
    throw badInput(`Turn ${number} is a list. It must be a text, or have \`user\` and \`checks\`.`)
  const { user = null, checks = null, ...others } = isJsonObject(turn) ? turn : { user: turn }
  const unknown = Object.keys(others)
  if (unknown.length > 0) {
    const advice = TURN_ADVICE.find(([keys]) => unknown.some((key) => keys.test(key)))?.[1] ?? ''
    throw badInput(
      `Turn ${number} has ${formatQuotedList(unknown)}, and takes only \`user\` and \`checks\`. ${advice}`.trim(),
    )
  }
  return { user: parseMessage(user, number), checks: parseCheckList(checks, `The checks of turn ${number}`) }
}

function parseGoal(goal: Json) {
  if (!isPlain(goal)) throw badInput('The goal must be a text that says what the user wants.')
  return isBlank(goal) ? null : toStorableText(jsonToText(goal))
}

/** An error is a sentence that names the turn. The checks themselves are left to `parseChecks`. */
export function parseScenario({ turns = null, goal = null, checks = null }: Partial<Record<Role, Json>>): Scenario {
  const list = parseList(turns, 'The turns', '[{"user": "My order is A17"}, {"user": "Cancel it"}]')
  if (list.length > MAX_TURNS) throw badInput(`A conversation may have at most ${MAX_TURNS} turns.`)
  return {
    turns: list.length > 0 ? list.map(parseTurn) : null,
    goal: parseGoal(goal),
    checks: parseCheckList(checks, 'The checks'),
  }
}

/** Null where the item has none. */
export const toRoleValues = ({ turns, goal, checks }: Scenario): Record<Role, Json> => ({
  turns: turns && turns.map((turn): Json => (turn.checks.length > 0 ? { ...turn } : { user: turn.user })),
  goal,
  checks: checks.length > 0 ? checks : null,
})

const formatPart = (part: Json) => (typeof part === 'string' ? part : `[${jsonToText(getMember(part, 'file') ?? '')}]`)

/**
 * What is stored as a conversation's input: lists show it, and it tells the item from others whatever its checks are.
 * Exported jobs hold its hash, so it must never change.
 */
export function describeConversation({ turns, goal }: Scenario) {
  if (goal !== null) return `Goal: ${goal}`
  return turns && turns.map(({ user }) => [user].flat().map(formatPart).join(' ')).join(' → ')
}
