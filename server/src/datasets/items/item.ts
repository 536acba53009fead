// An item as it is stored, and the values that it offers to a template.
import { getAtPath, getMember, parseJson, tryParseJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { storedSetting } from '@broks-forge/sdk/schema/json-setting'
import { metricTypeSchema } from '@broks-forge/sdk/schema/stored-profile'
import * as z from 'zod'
import type { DatasetItem } from '../../../generated/prisma/client.ts'
import { createJsonParser } from '../../platform/database/stored-json.ts'
import { findColumnsNamed, ROLES } from '../mapping.ts'

export type Item = Omit<DatasetItem, 'versionId'>

/** What the checks of its items and their turns come to. */
const datasetChecksSchema = z.object({
  /** How many items have any. */
  items: z.number(),
  /** In the order in which they first occur. One that is a `use` has no types of its own. */
  keys: z.array(
    z.object({
      label: z.string(),
      turn: z.number().optional(),
      use: z.string().optional(),
      types: z.array(metricTypeSchema),
      /** Of its first judge. */
      provider: z.string().optional(),
    }),
  ),
  /** As they were written, each with the key of the first check that has it. */
  judges: z.array(
    z.object({
      label: z.string(),
      type: metricTypeSchema,
      provider: z.string(),
      model: z.string().optional(),
      parameters: storedSetting.optional(),
    }),
  ),
  /** The names that their placeholders and columns use. */
  variables: z.array(z.string()),
  /** The names in their `of`, each with the key of the first check that has it. Absent if there is none. */
  values: z.array(z.object({ label: z.string(), name: z.string() })).optional(),
})

export type DatasetChecks = z.output<typeof datasetChecksSchema>

export const rolesSchema = z.object({ turns: z.string(), goal: z.string(), checks: z.string() }).partial()

const datasetContentSchema = z.object({
  itemCount: z.number(),
  expectedCount: z.number(),
  bytes: z.number(),
  inputColumn: z.string().nullable(),
  expectedColumn: z.string().nullable(),
  /** The other columns, each with the number of items that have a value in it. */
  columns: z.array(z.object({ name: z.string(), count: z.number() })),
  /** The different files that its messages hold. Absent if there is none. */
  files: z.object({ count: z.number(), mediaTypes: z.array(z.string()) }).optional(),
  /** How many items came from rows that their workbook hides. Absent if none did. */
  hiddenRows: z.number().optional(),
  /** Which of the other columns hold conversations, goals and checks. Absent if none does. */
  roles: rolesSchema.optional(),
  /** Absent if no item has a check. */
  checks: datasetChecksSchema.optional(),
  /** The labels in `use`, with how many items name each: none, for one kept from the version that this was made from. */
  uses: z.array(z.object({ label: z.string(), items: z.number() })).optional(),
  /** The ordinary columns in which a value looks like checks or turns. Absent if there is none. */
  unusedRoles: z.array(z.object({ column: z.string(), role: z.enum(['checks', 'turns']) })).optional(),
})

export type DatasetContent = z.output<typeof datasetContentSchema>

/** Enough of a dataset to tell which column a variable names. */
export type ColumnNames = Pick<DatasetContent, 'inputColumn' | 'expectedColumn' | 'roles'> & {
  columns: { name: string }[]
}

export const datasetContent = createJsonParser('Version', 'content', datasetContentSchema)

/** The labels that it keeps from the version that it was made from, and that none of its own items names. */
export const listInheritedUses = ({ uses = [] }: Pick<DatasetContent, 'uses'>) =>
  uses.flatMap(({ label, items }) => (items === 0 ? label : []))

export const columnNames = ({ inputColumn, expectedColumn, columns }: ColumnNames) =>
  [inputColumn ?? [], expectedColumn ?? [], columns.map(({ name }) => name)].flat()

export const findColumnRole = ({ roles }: Pick<DatasetContent, 'roles'>, name: string) =>
  ROLES.find((role) => roles?.[role] === name)

/** Those that are not the input, the expected value, or the items' turns, goals or checks. */
export const listPlainColumns = <Column extends { name: string }>(
  content: Pick<DatasetContent, 'roles'>,
  columns: Column[],
) => columns.filter(({ name }) => !findColumnRole(content, name))

export const parseItemInput = ({ input, inputIsJson }: Item) =>
  input !== null && inputIsJson ? parseJson(input) : input

export const parseItemExpected = ({ expected, expectedIsJson }: Item) =>
  expected !== null && expectedIsJson ? parseJson(expected) : expected

export const parseItemColumns = ({ columns }: Item) => (columns === null ? {} : (parseJson(columns) as JsonObject))

/** Without the `hidden`, and those that hold turns, a goal or checks, or that look as if they did. */
export function parsePlainColumns({ roles = {}, unusedRoles = [] }: DatasetContent, item: Item, hidden: string[]) {
  const columns = parseItemColumns(item)
  for (const name of [...hidden, ...Object.values(roles), ...unusedRoles.map(({ column }) => column)])
    delete columns[name]
  return columns
}

/** `path` leads into the value, for a variable such as `user.name`. */
export type VariableSource = ({ from: 'input' | 'expected' } | { from: 'column'; name: string }) & { path?: string[] }

function columnSource(variable: string, content: ColumnNames): VariableSource | null {
  const { inputColumn, expectedColumn, roles } = content
  if (variable === 'input' && (inputColumn ?? roles?.turns ?? roles?.goal) != null) return { from: 'input' }
  if (variable === 'expected') return { from: 'expected' }
  const [name, other] = findColumnsNamed(variable, columnNames(content))
  if (name === undefined || other !== undefined) return null
  return name === inputColumn
    ? { from: 'input' }
    : name === expectedColumn
      ? { from: 'expected' }
      : { from: 'column', name }
}

/** Where a variable's value comes from in this dataset, or null if nothing in it has that name. The longest name wins. */
export function findVariableSource(variable: string, content: ColumnNames): VariableSource | null {
  const whole = columnSource(variable, content)
  if (whole) return whole
  for (const { index } of [...variable.matchAll(/[.[]/g)].reverse()) {
    const source = columnSource(variable.slice(0, index), content)
    if (source) return { ...source, path: variable.slice(index).match(/[^.[\]]+/g) ?? [] }
  }
  return null
}

/** A CSV cell can hold a structure only as JSON text. */
const valueAtPath = (value: Json | undefined, path: string[] | undefined) =>
  (path ? getAtPath(typeof value === 'string' ? tryParseJson(value) : value, path) : value) ?? undefined

/**
 * Makes each item's variable lookup. Without `withExpected`, the expected value is out of reach under any name, and so
 * are the turns, the goal and the checks.
 */
export function createItemLookups(dataset: ColumnNames, { withExpected }: { withExpected: boolean }) {
  const sources = new Map<string, VariableSource | null>()
  return (item: Item) => {
    let columns: JsonObject | undefined
    return (variable: string): Json | undefined => {
      if (!sources.has(variable)) sources.set(variable, findVariableSource(variable, dataset))
      const source = sources.get(variable)
      if (source?.from === 'column') {
        if (dataset.roles && !withExpected && findColumnRole(dataset, source.name)) return undefined
        return valueAtPath(getMember((columns ??= parseItemColumns(item)), source.name), source.path)
      }
      if (source?.from === 'input') return valueAtPath(parseItemInput(item), source.path)
      return source && withExpected ? valueAtPath(parseItemExpected(item), source.path) : undefined
    }
  }
}
