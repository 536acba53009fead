// A `forge.yaml`'s own items go to the server as a YAML file, so they make the version that such a file would.
import { dig, stringifyJson } from '@broks-forge/sdk/json'
import { isAlias, isSeq, Scalar, visit, type ParsedNode } from 'yaml'
import type { ParsedYaml } from '../../platform/yaml.ts'

/** Leaves one blank item for the schema to see. An alias elsewhere gets a copy of what it names in the items. */
function removeItems({ document, targets }: ParsedYaml) {
  const list = document.getIn(['dataset', 'items'], true) as ParsedNode | undefined
  if (!isSeq(list)) return
  const isInList = ({ range }: ParsedNode) => range[0] >= list.range[0] && range[0] < list.range[1]
  const byOffset = new Map([...targets].map(([alias, target]) => [alias.range[0], target]))
  visit(document, (_key, node) => {
    if (node === list) return visit.SKIP
    const target = isAlias(node) ? byOffset.get(node.range?.[0] ?? -1) : undefined
    return target && isInList(target) ? (target.clone() as ParsedNode) : undefined
  })
  list.items = [new Scalar('') as Scalar.Parsed]
}

/**
 * Takes `dataset.items` out of the document, and gives them as the text of a file. It holds nothing else of the
 * document, which may have secrets, and has each item on the line where it was, so that an error names that line.
 */
export function takeInlineItems(yaml: ParsedYaml) {
  const items = dig(yaml.value, 'dataset', 'items')
  if (!Array.isArray(items) || items.length === 0) return undefined
  let reached = 1
  const entries = yaml.listEntries(items).map(({ line, value }) => {
    const gap = '\n'.repeat(line - reached)
    reached = line
    return gap + stringifyJson(value)
  })
  removeItems(yaml)
  return `[${entries.join(', ')}]`
}
