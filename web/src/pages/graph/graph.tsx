import { pluralize } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import { Layers, SearchX } from 'lucide-react'
import { useMemo, useRef, type KeyboardEvent } from 'react'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { Chip } from '../../ui/controls/chip.tsx'
import { Options } from '../../ui/forms/fields.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { Canvas } from './canvas.tsx'
import { SEARCHABLE_KINDS, NodeSearch } from './node-search.tsx'
import { GRAPH, keepDirectNeighbours, type GraphData, type GraphVariables } from './graph-query.ts'
import { SelectedNode } from './selection.tsx'

const DEPTHS = [1, 2, 3, 4]
/** A drawing with more nodes is too small to read when it is shown whole. */
const MAX_READABLE_NODES = 45

function Explorer({ drawing, view }: { drawing: GraphData; view: GraphVariables }) {
  const project = useProject()
  const [{ node }, change] = useUrlState()
  const choose = (id: string | undefined) => change({ node: id, q: undefined }, { replace: true })
  const chosen = drawing.nodes.find(({ id }) => id === node)
  const panel = useRef<HTMLElement>(null)
  function onKey({ key, currentTarget }: KeyboardEvent) {
    if (key !== 'Escape' || !chosen) return
    currentTarget.querySelector<HTMLElement>('[aria-pressed=true]')?.focus()
    choose(undefined)
  }
  return (
    <div
      onKeyDown={onKey}
      className="card grid overflow-clip lg:h-[calc(100dvh-8.75rem)] lg:min-h-96 lg:grid-cols-[minmax(0,1fr)_19rem] lg:grid-rows-1"
    >
      <div className="max-lg:h-[55dvh]">
        <Canvas
          key={drawing.nodes.map(({ id }) => id).join()}
          drawing={drawing}
          chosen={chosen?.id}
          choose={choose}
          onEnter={() => panel.current?.focus()}
        />
      </div>
      <section
        ref={panel}
        tabIndex={-1}
        aria-label="Selection"
        className="flex min-w-0 flex-col gap-3 overflow-y-auto p-4 max-lg:border-t lg:border-l"
      >
        {chosen ? (
          <SelectedNode
            key={chosen.id}
            node={chosen}
            view={view}
            isCentre={chosen === drawing.nodes[0]}
            close={() => choose(undefined)}
          />
        ) : (
          <>
            <p className="text-muted">Select a node to see what it rests on, and what rests on it.</p>
            <NodeSearch project={project.id} kinds={SEARCHABLE_KINDS} />
          </>
        )}
      </section>
    </div>
  )
}

export function GraphPage() {
  const project = useProject()
  const [{ around = project.id, derived, ...state }, change] = useUrlState()
  const asked = DEPTHS.find((choice) => String(choice) === state.depth)
  const view = { around, depth: asked ?? 2, withDerived: derived === 'on' }
  const read = usePageQuery(GRAPH, view)
  const whole = read.data?.graph
  const isCrowded = !asked && !view.withDerived && (whole?.nodes.length ?? 0) > MAX_READABLE_NODES
  const depth = isCrowded ? 1 : view.depth
  const drawing = useMemo(() => (whole && isCrowded ? keepDirectNeighbours(whole) : whole), [whole, isCrowded])
  const centre = whole?.nodes[0]
  return (
    <PageLayout
      title="Graph"
      about={
        centre
          ? `What lies within ${pluralize(depth, 'step')} of the ${centre.kind.toLowerCase()} ${centre.title}.`
          : 'What uses what.'
      }
      actions={
        <>
          <Chip
            isOn={derived === 'on'}
            onClick={() => change({ derived: derived ? undefined : 'on', depth: String(depth) })}
          >
            <Layers /> Derived objects
          </Chip>
          <select
            aria-label="Depth"
            className="control w-auto"
            value={depth}
            onChange={({ target }) => change({ depth: target.value })}
          >
            <Options options={DEPTHS.map((choice) => [choice, `Depth ${choice}`])} />
          </select>
          {around !== project.id && (
            <Link to="." search={{}} className={buttonClass()}>
              Whole project
            </Link>
          )}
        </>
      }
    >
      <QueryBoundary read={read}>
        {() =>
          drawing ? (
            <Explorer drawing={drawing} view={view} />
          ) : (
            <EmptyState icon={SearchX} title="There is no such node">
              It may have been deleted, or you may not have access to it. Start from the whole project.
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
