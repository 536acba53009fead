// What an item asks for beyond one message: the turns of a conversation, a goal for a simulated user, and its own checks.
import { getMember, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { parseItemColumns, type DatasetContent, type Item } from './item.ts'

export interface ScriptedTurn {
  user: Json
  checks: Json[]
}

export interface Scenario {
  turns: ScriptedTurn[] | null
  goal: string | null
  checks: Json[]
}

const PLAIN: Scenario = { turns: null, goal: null, checks: [] }

/** A CSV cell can hold a list only as JSON text. */
function toList(value: Json | undefined) {
  const list = typeof value === 'string' ? tryParseJson(value) : value
  return Array.isArray(list) ? list : []
}

const toTurn = (turn: Json): ScriptedTurn => ({
  user: getMember(turn, 'user') ?? turn,
  checks: toList(getMember(turn, 'checks')),
})

export const hasConversations = ({ roles }: Pick<DatasetContent, 'roles'>) => Boolean(roles?.turns ?? roles?.goal)

/** For an item that was checked at import. */
export function readScenario({ roles }: Pick<DatasetContent, 'roles'>, item: Item): Scenario {
  if (!roles) return PLAIN
  const columns = parseItemColumns(item)
  const cell = (name: string | undefined) => (name === undefined ? undefined : getMember(columns, name))
  const turns = toList(cell(roles.turns)).map(toTurn)
  return {
    turns: turns.length > 0 ? turns : null,
    goal: jsonToText(cell(roles.goal) ?? '').trim() || null,
    checks: toList(cell(roles.checks)),
  }
}
