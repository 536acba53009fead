// The graph's layout. When a row would be too wide to read, nodes of one kind share a block, and their edges one line.
import { Graph, layout, type Point } from '@dagrejs/dagre'
import { humanizeName } from '../../ui/display/format.ts'
import { isDerived, type GraphData, type GraphNodeData } from './graph-query.ts'

export const CARD = { width: 208, height: 44 }
const GAP = 10
const HEADING = 22
const SPACE = 16
const ROW_SPACE = 48
/** About the most that a laptop shows at a readable size. */
const READABLE = { width: 1000, height: 850 }

type Edge = GraphData['edges'][number]

/** Downwards: what holds or provides, then what is used, then what uses it. */
const getUpperAndLower = ({ from, to, kind }: Edge): [string, string] =>
  kind === 'CONTAINS' || kind === 'PROVIDES' ? [from, to] : [to, from]

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string) {
  const groups = new Map<string, Item[]>()
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item])
  return groups
}

const getBlockTitle = (node: GraphNodeData) => (isDerived(node) ? 'Derived objects' : `${humanizeName(node.kind)}s`)

/** Artifacts stand side by side, a column for each kind. The other kinds mostly have a row to themselves. */
const countColumns = (members: GraphNodeData[], most: number) =>
  members.some(({ kind }) => ['AGENT', 'PROMPT', 'DATASET'].includes(kind)) ? 1 : Math.min(most, members.length)

function computeBoxSize(members: GraphNodeData[], mostColumns: number) {
  if (members.length === 1) return { ...CARD }
  const columns = countColumns(members, mostColumns)
  return {
    width: GAP + columns * (CARD.width + GAP),
    height: HEADING + GAP + Math.ceil(members.length / columns) * (CARD.height + GAP),
  }
}

function placeCards(members: GraphNodeData[], { x, y }: Point, mostColumns: number) {
  if (members.length === 1) return members.map((node) => ({ node, x, y }))
  const columns = countColumns(members, mostColumns)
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
function packRows(slots: Slot[]) {
  const inReadingOrder = slots.toSorted((a, b) => a.y - b.y || a.x - b.x)
  const rows = [...groupBy(inReadingOrder, ({ y }) => String(y)).values()]
  const measureRow = (row: Slot[]) => row.reduce((sum, slot) => sum + slot.width + SPACE, -SPACE)
  const width = Math.max(...rows.map(measureRow))
  const bottoms = new Map<number, number>()
  let y = 0
  for (const row of rows) {
    let x = (width - measureRow(row)) / 2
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

function arrange({ nodes, edges }: GraphData, smallestBlock: number, mostColumns: number) {
  const families = groupBy(nodes.slice(1), getBlockTitle)
  const isInBlock = (node: GraphNodeData) =>
    node !== nodes[0] && (families.get(getBlockTitle(node))?.length ?? 0) >= smallestBlock
  const boxIds = new Map(nodes.map((node) => [node.id, isInBlock(node) ? getBlockTitle(node) : node.id]))
  const getBoxId = (id: string) => boxIds.get(id) ?? id
  const boxes = groupBy(nodes, ({ id }) => getBoxId(id))

  const graph = new Graph().setGraph({ rankdir: 'TB' })
  for (const [id, members] of boxes) graph.setNode(id, computeBoxSize(members, mostColumns))
  const bundles = [...groupBy(edges, (edge) => getUpperAndLower(edge).map(getBoxId).join(' '))].map(
    ([key, bundled]) => {
      const [upper, lower] = getUpperAndLower(bundled[0] as Edge).map(getBoxId) as [string, string]
      graph.setEdge(upper, lower, { minlen: lower === 'Derived objects' ? 2 : 1 })
      return { key, upper, lower, edges: bundled }
    },
  )
  layout(graph)

  const placed = [...boxes].map(([id, members]) => ({ id, members, ...(graph.node(id) as Slot) }))
  const findSlot = (box: string) => placed.find(({ id }) => id === box) as Slot
  const routes = bundles.map(({ upper, lower, ...bundle }) => {
    const bends: Point[] = graph.edge(upper, lower).points.slice(1, -1)
    const passes = bends
      .filter(({ y }) => placed.some((box) => box.y === y))
      .map((bend) => ({ ...bend, width: 0, height: 0 }))
    return { ...bundle, start: findSlot(upper), passes, end: findSlot(lower) }
  })
  const { bottomOf, ...size } = packRows([...placed, ...routes.flatMap(({ passes }) => passes)])
  const under = (slot: Slot, y: number): Point => ({ x: slot.x + slot.width / 2, y })
  return {
    ...size,
    blocks: placed.filter(({ members }) => members.length > 1),
    cards: placed.flatMap((box) => placeCards(box.members, box, mostColumns)),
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

export type GraphLayout = ReturnType<typeof arrange>

const computeOverflow = ({ width, height }: GraphLayout) => Math.max(width / READABLE.width, height / READABLE.height)

/** The arrangement with the fewest blocks that is readable whole, or else the one that comes nearest. */
export function computeLayout(drawing: GraphData) {
  const tried: GraphLayout[] = []
  for (const smallestBlock of [6, 3, 2]) {
    for (const mostColumns of [4, 2, 1]) {
      const arranged = arrange(drawing, smallestBlock, mostColumns)
      if (computeOverflow(arranged) <= 1) return arranged
      tried.push(arranged)
    }
  }
  return tried.reduce((best, other) => (computeOverflow(other) < computeOverflow(best) ? other : best))
}
