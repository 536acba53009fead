// What an item asks for beyond one message: the turns of a conversation, a goal for a simulated user, and its own checks.
import { getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import type { Role } from '../mapping.ts'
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

const toList = (value: Json | undefined) => (Array.isArray(value) ? value : [])

const toTurn = (turn: Json): ScriptedTurn => ({
  user: getMember(turn, 'user') ?? '',
  checks: toList(getMember(turn, 'checks')),
})

export const hasConversations = ({ roles }: Pick<DatasetContent, 'roles'>) => Boolean(roles?.turns ?? roles?.goal)

export const countItemsWithRole = ({ roles, columns }: DatasetContent, role: Role) =>
  columns.find(({ name }) => name === roles?.[role])?.count ?? 0

export const hasOnlyConversations = (content: DatasetContent) =>
  countItemsWithRole(content, 'turns') + countItemsWithRole(content, 'goal') === content.itemCount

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
