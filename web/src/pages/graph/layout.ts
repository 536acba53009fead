// The graph's layout. When a row would be too wide to read, nodes of one kind share a block, and their edges one line.
import { Graph, layout, type Point } from '@dagrejs/dagre'
import { words } from '../../ui/format.ts'
import { isDerived, type Drawing, type GraphNode } from './graph-query.ts'

export const CARD = { width: 208, height: 44 }
const GAP = 10
const HEADING = 22
const SPACE = 16
const ROW_SPACE = 48
/** About the most that a laptop shows at a readable size. */
const READABLE = { width: 1000, height: 850 }

type Edge = Drawing['edges'][number]

/** Downwards: what holds or provides, then what is used, then what uses it. */
const endsOf = ({ from, to, kind }: Edge): [string, string] =>
  kind === 'CONTAINS' || kind === 'PROVIDES' ? [from, to] : [to, from]

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string) {
  const groups = new Map<string, Item[]>()
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item])
  return groups
}

const familyOf = (node: GraphNode) => (isDerived(node) ? 'Derived objects' : `${words(node.kind)}s`)

/** Artifacts stand side by side, a column for each kind. The other kinds mostly have a row to themselves. */
const columnsOf = (members: GraphNode[], most: number) =>
  members.some(({ kind }) => ['AGENT', 'PROMPT', 'DATASET'].includes(kind)) ? 1 : Math.min(most, members.length)

function sizeOf(members: GraphNode[], mostColumns: number) {
  if (members.length === 1) return { ...CARD }
  const columns = columnsOf(members, mostColumns)
  return {
    width: GAP + columns * (CARD.width + GAP),
    height: HEADING + GAP + Math.ceil(members.length / columns) * (CARD.height + GAP),
  }
}

function cardsOf(members: GraphNode[], { x, y }: Point, mostColumns: number) {
  if (members.length === 1) return members.map((node) => ({ node, x, y }))
  const columns = columnsOf(members, mostColumns)
  const crowdsLast = members.toSorted((a, b) => Number(a.count !== null) - Number(b.count !== null))
  return crowdsLast.map((node, index) => ({
    node,
    x: x + GAP + (index % columns) * (CARD.width + GAP),
    y: y + HEADING + GAP / 2 + Math.floor(index / columns) * (CARD.height + GAP),
  }))
}

type Slot = Point & { width: number; height: number }

/**
 * Changes the slots' positions from centres to top left corners. Dagre has chosen the rows and their order, but it
 * spreads them wide to straighten long lines, so each row is packed and centred.
 */
function closeUp(slots: Slot[]) {
  const rows = [
    ...groupBy(
      slots.toSorted((a, b) => a.y - b.y || a.x - b.x),
      ({ y }) => String(y),
    ).values(),
  ]
  const widthOf = (row: Slot[]) => row.reduce((sum, slot) => sum + slot.width + SPACE, -SPACE)
  const width = Math.max(...rows.map(widthOf))
  const bottoms = new Map<number, number>()
  let y = 0
  for (const row of rows) {
    let x = (width - widthOf(row)) / 2
    for (const slot of row) {
      Object.assign(slot, { x, y })
      x += slot.width + SPACE
    }
    const bottom = y + Math.max(...row.map(({ height }) => height))
    bottoms.set(y, bottom)
    y = bottom + ROW_SPACE
  }
  return { width, height: y - ROW_SPACE, bottomOf: (slot: Slot) => bottoms.get(slot.y) ?? slot.y }
}

function arrange({ nodes, edges }: Drawing, smallestBlock: number, mostColumns: number) {
  const families = groupBy(nodes.slice(1), familyOf)
  const isInBlock = (node: GraphNode) =>
    node !== nodes[0] && (families.get(familyOf(node))?.length ?? 0) >= smallestBlock
  const boxIds = new Map(nodes.map((node) => [node.id, isInBlock(node) ? familyOf(node) : node.id]))
  const boxOf = (id: string) => boxIds.get(id) ?? id
  const boxes = groupBy(nodes, ({ id }) => boxOf(id))

  const graph = new Graph().setGraph({ rankdir: 'TB' })
  for (const [id, members] of boxes) graph.setNode(id, sizeOf(members, mostColumns))
  const bundles = [...groupBy(edges, (edge) => endsOf(edge).map(boxOf).join(' '))].map(([key, bundled]) => {
    const [upper, lower] = endsOf(bundled[0] as Edge).map(boxOf) as [string, string]
    graph.setEdge(upper, lower, { minlen: lower === 'Derived objects' ? 2 : 1 })
    return { key, upper, lower, edges: bundled }
  })
  layout(graph)

  const placed = [...boxes].map(([id, members]) => ({ id, members, ...(graph.node(id) as Slot) }))
  const slotOf = (box: string) => placed.find(({ id }) => id === box) as Slot
  const routes = bundles.map(({ upper, lower, ...bundle }) => {
    const bends: Point[] = graph.edge(upper, lower).points.slice(1, -1)
    const passes = bends
      .filter(({ y }) => placed.some((box) => box.y === y))
      .map((bend) => ({ ...bend, width: 0, height: 0 }))
    return { ...bundle, start: slotOf(upper), passes, end: slotOf(lower) }
  })
  const { bottomOf, ...size } = closeUp([...placed, ...routes.flatMap(({ passes }) => passes)])
  const under = (slot: Slot, y: number): Point => ({ x: slot.x + slot.width / 2, y })
  return {
    ...size,
    blocks: placed.filter(({ members }) => members.length > 1),
    cards: placed.flatMap((box) => cardsOf(box.members, box, mostColumns)),
    lines: routes.map(({ key, edges: bundled, start, passes, end }) => ({
      key,
      edges: bundled,
      points: [
        ...[start, ...passes].flatMap((slot) => [under(slot, slot.y + slot.height), under(slot, bottomOf(slot))]),
        under(end, end.y),
      ],
    })),
  }
}

export type Layout = ReturnType<typeof arrange>

const excessOf = ({ width, height }: Layout) => Math.max(width / READABLE.width, height / READABLE.height)

/** The arrangement with the fewest blocks that is readable whole, or else the one that comes nearest. */
export function layOut(drawing: Drawing) {
  const tried: Layout[] = []
  for (const smallestBlock of [6, 3, 2]) {
    for (const mostColumns of [4, 2, 1]) {
      const arranged = arrange(drawing, smallestBlock, mostColumns)
      if (excessOf(arranged) <= 1) return arranged
      tried.push(arranged)
    }
  }
  return tried.reduce((best, other) => (excessOf(other) < excessOf(best) ? other : best))
}
