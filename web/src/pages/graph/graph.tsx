import { plural } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import { Layers, SearchX } from 'lucide-react'
import { useMemo, useRef, type KeyboardEvent } from 'react'
import { usePageRead } from '../../api/use-read.ts'
import { buttonClass } from '../../ui/button.tsx'
import { Chip } from '../../ui/chip.tsx'
import { Options } from '../../ui/forms/fields.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { Canvas } from './canvas.tsx'
import { FINDABLE, Finder } from './finder.tsx'
import { GRAPH, nearest, type Drawing, type View } from './graph-query.ts'
import { Selection } from './selection.tsx'

const DEPTHS = [1, 2, 3, 4]
/** A drawing with more nodes is too small to read when it is shown whole. */
const MOST_READABLE = 45

function Explorer({ drawing, view }: { drawing: Drawing; view: View }) {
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
          <Selection
            key={chosen.id}
            node={chosen}
            view={view}
            isCentre={chosen === drawing.nodes[0]}
            close={() => choose(undefined)}
          />
        ) : (
          <>
            <p className="text-muted">Select a node to see what it rests on, and what rests on it.</p>
            <Finder project={project.id} kinds={FINDABLE} />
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
  const read = usePageRead(GRAPH, view)
  const whole = read.data?.graph
  const isCrowded = !asked && !view.withDerived && (whole?.nodes.length ?? 0) > MOST_READABLE
  const depth = isCrowded ? 1 : view.depth
  const drawing = useMemo(() => (whole && isCrowded ? nearest(whole) : whole), [whole, isCrowded])
  const centre = whole?.nodes[0]
  return (
    <Page
      title="Graph"
      about={
        centre
          ? `What lies within ${plural(depth, 'step')} of the ${centre.kind.toLowerCase()} ${centre.title}.`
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
      <Loaded read={read}>
        {() =>
          drawing ? (
            <Explorer drawing={drawing} view={view} />
          ) : (
            <Empty icon={SearchX} title="There is no such node">
              It may have been deleted, or you may not have access to it. Start from the whole project.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}
