// A new version made from the active one, with some items added, changed or removed.
import { badInput, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { truncate, pluralize } from '@broks-forge/sdk/format'
import { parseJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { attachmentsSchema } from '@broks-forge/sdk/schema/dataset'
import { isOnlySpaces, prose, text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { Artifact, Version } from '../../generated/prisma/client.ts'
import { requirePrincipal } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { parseYaml } from '../platform/yaml.ts'
import { lockArtifact, requireActiveArtifact } from '../versions/artifacts.ts'
import { requireVersion } from '../versions/versions.ts'
import { inImportTransaction } from './import-queue.ts'
import { ROLES, type Role } from '../datasets/mapping.ts'
import { hasOnlyConversations } from '../datasets/items/scenario.ts'
import { columnNames, datasetContent, findColumnRole, type DatasetContent } from '../datasets/items/item.ts'
import { isTooDeep, MAX_DEPTH } from '../datasets/limits.ts'
import type { FileRow, RowBatches } from '../datasets/formats/rows.ts'
import { storeItems } from './store-items.ts'
import { toMappingOptions, loadItemPages, itemToRow } from '../datasets/items/stored-rows.ts'
import { FileCollector } from '../datasets/attachments/file-collector.ts'
import { openAttachments } from './store-attachments.ts'

const MAX_EDITS = 10_000

const checksText = z.string().max(100_000).nullish()

const itemFields = z.object({
  input: z.string().nullish(),
  inputIsJson: z.boolean().nullish(),
  expected: z.string().nullish(),
  expectedIsJson: z.boolean().nullish(),
  turns: z.array(z.object({ user: z.string(), userIsJson: z.boolean().nullish(), checks: checksText })).nullish(),
  goal: z.string().nullish(),
  checks: checksText,
  columns: z
    .array(z.object({ name: text(200).min(1), value: z.string().nullish(), isJson: z.boolean().nullish() }))
    .nullish(),
})

const editSchema = z.object({
  add: z.array(itemFields).max(MAX_EDITS).default([]),
  change: z
    .array(itemFields.extend({ sequence: z.int() }))
    .max(MAX_EDITS)
    .default([]),
  remove: z.array(z.int()).max(MAX_EDITS).default([]),
  attachments: attachmentsSchema.default([]),
  notes: prose.optional(),
})

type Edit = z.output<typeof editSchema>

function parseCellValue(written: string | null | undefined, isJson: boolean | null | undefined, path: string): Json {
  if (!written) return null
  if (!isJson) return written
  let value: Json
  try {
    value = parseJson(written)
  } catch (error) {
    throw badInput(`${path} is not valid JSON: ${truncate(errorMessage(error), 200)}.`, path)
  }
  if (isTooDeep([value])) throw badInput(`${path} is nested over ${MAX_DEPTH} deep.`, path)
  return value
}

function parseChecksText(written: string | null | undefined, path: string): Json {
  if (!written) return null
  const json = tryParseJson(written)
  if (json !== undefined) return json
  const yaml = parseYaml(written, (line, message) => badInput(`${path}, line ${line}: ${message}`, path))
  yaml.refuseBareKeys(yaml.value)
  return yaml.value
}

function parseRoleCells({ turns, goal, checks }: z.output<typeof itemFields>, path: string) {
  const parseTurn = (turn: NonNullable<typeof turns>[number], index: number) => ({
    user: parseCellValue(turn.user, turn.userIsJson, `${path}.turns[${index}].user`),
    checks: parseChecksText(turn.checks, `${path}.turns[${index}].checks`),
  })
  return { turns: turns && turns.map(parseTurn), goal, checks: checks && parseChecksText(checks, `${path}.checks`) }
}

/** Only what is typed in an edit. A file, or a version that is stored, may hold a blank message to test an agent with. */
function refuseBlankMessages({ input, turns, goal }: z.output<typeof itemFields>, path: string) {
  const messages = [
    { noun: 'The input', at: 'input', written: turns?.length || goal ? null : input },
    { noun: 'The goal', at: 'goal', written: goal },
    ...(turns ?? []).map(({ user }, index) => ({
      noun: `Turn ${index + 1}`,
      at: `turns[${index}].user`,
      written: user,
    })),
  ]
  const blank = messages.find(({ written }) => written && isOnlySpaces(written))
  if (blank) throw badInput(`${blank.noun} must hold more than spaces.`, `${path}.${blank.at}`)
}

/** The cells that the fields set. Those left out are not among them. */
function parseEditedCells(fields: z.output<typeof itemFields>, content: DatasetContent, path: string) {
  refuseBlankMessages(fields, path)
  const cells = new Map<string, Json>()
  for (const [index, { name, value, isJson }] of (fields.columns ?? []).entries()) {
    const at = `${path}.columns[${index}]`
    if (name === content.inputColumn || name === content.expectedColumn)
      throw badInput(
        `"${name}" is the input or the expected column. Set it in its own field (\`input\` or \`expected\`).`,
        at,
      )
    const role = findColumnRole(content, name)
    if (role)
      throw badInput(`"${name}" is the column of the items' ${role}. Set it in its own field (\`${role}\`).`, at)
    if (cells.has(name)) throw badInput(`${path} sets the column "${name}" twice.`, at)
    cells.set(name, parseCellValue(value, isJson, at))
  }
  for (const part of ['input', 'expected'] as const) {
    const name = content[`${part}Column`]
    const at = `${path}.${part}`
    if (name === null && fields[part]) throw badInput(`This dataset has no ${part} column. Set its other columns.`, at)
    if (name !== null && fields[part] !== undefined)
      cells.set(name, parseCellValue(fields[part], fields[`${part}IsJson`], at))
  }
  const values = parseRoleCells(fields, path)
  for (const role of ROLES) {
    const [name, value] = [content.roles?.[role], values[role]]
    if (name !== undefined && value !== undefined) cells.set(name, value)
  }
  return cells
}

function requireSequences({ add, change, remove }: Edit, itemCount: number) {
  const seen = new Set<number>()
  for (const sequence of [...change.map((item) => item.sequence), ...remove]) {
    if (sequence < 1 || sequence > itemCount)
      throw badInput(`There is no item ${sequence}: the version has ${pluralize(itemCount, 'item')}.`)
    if (seen.has(sequence)) throw badInput(`Item ${sequence} is changed or removed twice. Name each item once.`)
    seen.add(sequence)
  }
  if (remove.length === itemCount && add.length === 0)
    throw badInput('A dataset needs at least one item. Add one, or delete the dataset.', 'remove')
}

/** A dataset gets a column for expected values, turns, goals or checks with the first of them. */
function contentAfterEdit({ add, change }: Edit, content: DatasetContent): DatasetContent {
  const isSet = (part: 'expected' | Role) => [...add, ...change].some((item) => item[part]?.length)
  const isFree = (name: string) => !columnNames(content).includes(name)
  const roles = { ...content.roles }
  for (const role of ROLES.filter((name) => isSet(name) && !roles[name])) {
    if (!isFree(role))
      throw badInput(
        `This dataset has an ordinary column named "${role}". Import it again with that as its ${role} column (\`${role}: ${role}\`), or rename that column.`,
      )
    roles[role] = role
  }
  return {
    ...content,
    // Among conversations, any other item needs an input. The column is not stored while it is empty.
    inputColumn: content.inputColumn ?? (hasOnlyConversations(content) && isFree('input') ? 'input' : null),
    expectedColumn: content.expectedColumn ?? (isSet('expected') && isFree('expected') ? 'expected' : null),
    roles,
  }
}

const withCells = (row: FileRow, cells: Map<string, Json> | undefined): FileRow =>
  cells ? { ...row, cells: [...new Map([...row.cells, ...cells])] } : row

/** Whether the dataset's last change was the caller's own, from this version. Its reply may have been lost. */
async function mayBeRepeat(ctx: Context, dataset: Artifact, version: Version) {
  const last = await ctx.db.pointerMove.findFirst({ where: { artifactId: dataset.id }, orderBy: { number: 'desc' } })
  return last?.fromVersionId === version.id && last.createdBy === requirePrincipal(ctx).actor
}

const notActiveError = ({ number }: Version) =>
  new ForgeError(
    'CONFLICT',
    `v${number} is not the active version, so editing it would undo later changes. Edit the active one, or roll back first.`,
  )

export async function editDatasetItems(request: Context, versionId: string, input: unknown) {
  const copied = await requireVersion(request, versionId, 'MEMBER', 'DATASET')
  return inImportTransaction(request, { copied }, async (ctx) => {
    const version = await requireVersion(ctx, versionId, 'MEMBER', 'DATASET')
    const edit = validate(editSchema, input)
    const dataset = await lockArtifact(ctx, version.artifact)
    requireActiveArtifact(dataset)
    const isStale = dataset.activeVersionId !== version.id
    if (isStale && !(await mayBeRepeat(ctx, dataset, version))) throw notActiveError(version)
    const content = contentAfterEdit(edit, datasetContent(version))
    requireSequences(edit, content.itemCount)
    const removed = new Set(edit.remove)
    const { givenFiles, uploadIds, discard } = await openAttachments(ctx, dataset.projectId, edit.attachments)
    // Only in what is edited: another item's `{ file: NAME }` may be plain data.
    const files = new FileCollector({ files: givenFiles.size > 0 || content.files !== undefined, givenFiles })
    function parseCells(item: Edit['add'][number], path: string) {
      const cells = parseEditedCells(item, content, path)
      const name = content.inputColumn ?? ''
      const input = files.resolveInput(cells.get(name) ?? null, () => path)
      return input === undefined ? cells : cells.set(name, input)
    }
    const changed = new Map(edit.change.map((item, index) => [item.sequence, parseCells(item, `change[${index}]`)]))
    const blanks = [...new Set([...columnNames(content), ...Object.values(content.roles ?? {})])].map(
      (name): FileRow['cells'][number] => [name, null],
    )
    const added = edit.add.map((item, index) =>
      withCells(
        { line: content.itemCount + index + 1, unit: 'position', cells: blanks },
        parseCells(item, `add[${index}]`),
      ),
    )
    async function* rows(): RowBatches {
      for await (const items of loadItemPages(ctx.db, version)) {
        yield items
          .filter(({ sequence }) => !removed.has(sequence))
          .map((item) => withCells(itemToRow(item, content), changed.get(item.sequence)))
      }
      yield added
    }
    const options = { ...toMappingOptions(content), givenFiles }
    const made = await storeItems(ctx, dataset, rows, options, edit.notes, 0, { uploadIds })
    await discard()
    if (isStale && made.id !== dataset.activeVersionId) throw notActiveError(version)
    return made
  })
}
