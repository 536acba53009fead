// Checks, before a job's first call, that every item has what its templates and metrics need.
import { badInput } from '@broks-forge/sdk/errors'
import { pluralize, formatQuotedList } from '@broks-forge/sdk/format'
import type { Lookup, Placeholder } from '@broks-forge/sdk/template'
import type { Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { datasetContent, createItemLookups, findColumnRole, findVariableSource, listPlainColumns } from './item.ts'
import { COLUMNS_JSON } from './items.ts'

const PAGE_BYTES = 4_000_000

/** The first item for which `faultOf` returns a problem. It reads every item, so it is for what SQL cannot tell. */
export async function findFirstInvalidItem(db: Db, version: Version, faultOf: (lookUp: Lookup) => string | undefined) {
  const dataset = datasetContent(version)
  const lookups = createItemLookups(dataset, { withExpected: true })
  const size = Math.min(5000, Math.ceil((PAGE_BYTES * dataset.itemCount) / (dataset.bytes + 1)))
  for (let read = 0; read < dataset.itemCount; read += size) {
    const where = { versionId: version.id, sequence: { gt: read, lte: read + size } }
    for (const item of await db.datasetItem.findMany({ where, orderBy: { sequence: 'asc' } })) {
      const fault = faultOf(lookups(item))
      if (fault !== undefined) return { sequence: item.sequence, fault }
    }
  }
  return null
}

async function findFirstItemWithout(db: Db, versionId: string, column: string) {
  const [item] = await db.$queryRaw<{ sequence: number }[]>`
    SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid AND ${COLUMNS_JSON} -> ${column}::text IS NULL
    ORDER BY sequence LIMIT 1`
  return item?.sequence
}

const fillIn = (name: string) => `Fill it in, or write {{${name}?}} if it may be blank.`

/** Refuses a template that some item could not fill. `user` names the template in the message. */
export async function requireVariables(
  db: Db,
  version: Version,
  placeholders: Placeholder[],
  { user, withExpected }: { user: string; withExpected: boolean },
) {
  const dataset = datasetContent(version)
  for (const { name, optional } of placeholders) {
    const source = findVariableSource(name, dataset)
    if (source?.from === 'expected' && !withExpected) {
      throw badInput(`${user} uses {{${name}}}, which is the expected value. That is never sent to the agent.`)
    }
    const role = source?.from === 'column' && !withExpected && findColumnRole(dataset, source.name)
    if (role) {
      const advice =
        role === 'checks'
          ? ''
          : " {{input}} is the user's newest message, and {{run.messages}} the conversation so far."
      throw badInput(
        `${user} uses {{${name}}}, the column of the items' ${role}. That is never sent to the agent.${advice}`,
      )
    }
    if (source?.from === 'expected' && dataset.expectedCount === 0) {
      const others = dataset.columns.map((column) => column.name)
      const choice = others.length > 0 ? ` The other columns are ${formatQuotedList(others)}.` : ''
      throw badInput(
        `${user} needs an expected value, and no item has one. Add a column named "expected", or choose yours as the expected column (\`expected\`).${choice}`,
      )
    }
    if (!source && !optional) {
      const offered = [
        ...(findVariableSource('input', dataset)?.from === 'input' ? ['input'] : []),
        ...listPlainColumns(dataset, dataset.columns).map((column) => column.name),
      ]
      throw badInput(
        `${user} uses {{${name}}}, but item 1 has no "${name}", and neither has any other. The variables are ${formatQuotedList(offered)}.`,
      )
    }
    if (source?.path && source.from !== 'expected' && !optional) {
      const found = await findFirstInvalidItem(db, version, (lookUp) => (lookUp(name) === undefined ? name : undefined))
      if (found)
        throw badInput(`${user} uses {{${name}}}, but item ${found.sequence} has no "${name}". ${fillIn(name)}`)
    }
    if (source?.from !== 'column' || source.path || optional) continue
    const lacking = dataset.itemCount - (dataset.columns.find((column) => column.name === source.name)?.count ?? 0)
    if (lacking === 0) continue
    const others = lacking > 1 ? ` (nor ${lacking === 2 ? 'has' : 'have'} ${pluralize(lacking - 1, 'other item')})` : ''
    throw badInput(
      `${user} uses {{${name}}}, but item ${await findFirstItemWithout(db, version.id, source.name)} has no "${name}"${others}. ${fillIn(name)}`,
    )
  }
}
