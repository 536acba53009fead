import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { NODES } from './graph-query.ts'
import { NodeList } from './node-links.tsx'

const EVOLUTION = graphql(
  `
    query Evolution($id: ID!, $dependencies: String, $dependents: String, $impact: String) {
      evolution(id: $id) {
        headline
        dependencies(first: 10, after: $dependencies) {
          ...GraphNodes
        }
        dependents(first: 10, after: $dependents) {
          ...GraphNodes
        }
        impact(first: 10, after: $impact) {
          ...GraphNodes
        }
      }
    }
  `,
  [NODES],
)

const LISTS = [
  ['dependencies', 'Dependencies', 'What it uses'],
  ['dependents', 'Dependents', 'What uses it'],
  ['impact', 'Impact', 'What a change bears on'],
] as const

export function EvolutionLists({ id }: { id: string }) {
  const [cursors, setCursors] = useState<Partial<Record<(typeof LISTS)[number][0], string | undefined>>>({})
  return (
    <QueryBoundary read={useApiQuery(EVOLUTION, { id, ...cursors })}>
      {({ evolution }) =>
        evolution && (
          <>
            <p>{evolution.headline}</p>
            {LISTS.filter(([key]) => evolution[key].totalCount > 0).map(([key, title, meaning]) => (
              <section key={key} className="flex flex-col gap-1 border-t pt-3">
                <div className="flex justify-between text-xs text-muted">
                  <h3 className="font-semibold text-ink">{title}</h3> {meaning}
                </div>
                <NodeList label={title} nodes={evolution[key].nodes} />
                <Pager
                  list={evolution[key]}
                  after={cursors[key]}
                  onPage={(after) => setCursors({ ...cursors, [key]: after })}
                />
              </section>
            ))}
          </>
        )
      }
    </QueryBoundary>
  )
}
