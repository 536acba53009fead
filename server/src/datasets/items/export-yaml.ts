// A version as YAML, for a person to read and edit.
import { setImmediate as breathe } from 'node:timers/promises'
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { inBulkQueue } from '../../platform/concurrency/request-queues.ts'
import type { Services } from '../../platform/context.ts'
import { formatYaml } from '../../platform/yaml.ts'
import type { VersionWithArtifact } from '../../versions/versions.ts'
import { inBatches } from '../formats/rows.ts'
import { MAX_YAML_BYTES } from '../limits.ts'
import { findColumnCandidates, ROLES, withRolesByName } from '../mapping.ts'
import { columnNames, datasetContent, type DatasetContent, type Item } from './item.ts'
import { itemToRow, loadItemPages } from './stored-rows.ts'

const ITEMS_AT_ONCE = 100

const unfitError = (reason: string) =>
  badInput(`YAML cannot hold this dataset: ${reason}. Export it as JSON Lines, with the format jsonl.`, 'format')

const tooLargeError = () => unfitError('it would be over 10 MB')

const findByName = (part: Parameters<typeof findColumnCandidates>[0], content: DatasetContent) =>
  findColumnCandidates(part, columnNames(content), withRolesByName({}))

function requireFit(content: DatasetContent) {
  if (content.bytes > 2 * MAX_YAML_BYTES) throw tooLargeError()
  for (const role of ROLES) {
    const other = findByName(role, content).find((name) => name !== content.roles?.[role])
    if (other) throw unfitError(`there its column ${formatQuotedList([other])} would be read as the items' ${role}`)
  }
}

/** Writes the whole file first, so that a refusal comes in its place. */
export function exportItemsAsYaml(services: Services, version: VersionWithArtifact) {
  const content = datasetContent(version)
  requireFit(content)
  // Where the columns are not found by name, an import finds the version's mapping by the first item's keys.
  const namesEveryColumn = (['input', 'expected'] as const).some(
    (part) => findByName(part, content).join() !== (content[`${part}Column`] ?? ''),
  )
  const toEntry = (item: Item) =>
    Object.fromEntries(
      itemToRow(item, content).cells.filter(([, value]) => value !== null || (namesEveryColumn && item.sequence === 1)),
    )
  return inBulkQueue(services, version.artifact.projectId, async () => {
    const pieces: string[] = []
    let bytes = 0
    for await (const page of loadItemPages(services.db, version)) {
      for (const items of inBatches(page, ITEMS_AT_ONCE)) {
        const piece = formatYaml(items.map(toEntry))
        if ((bytes += Buffer.byteLength(piece)) > MAX_YAML_BYTES) throw tooLargeError()
        pieces.push(piece)
        await breathe()
      }
    }
    return pieces
  })
}
