import { listed, plural } from '@broks-forge/sdk/format'
import { derived, MOST_TOLD } from '../diagnosis/statements.ts'
import { groupBy } from '../platform/loaders.ts'
import { attentionIn } from '../record/attention.ts'
import { findCentre, type Centre } from '../record/graph/centre.ts'
import { sizeOf, type GraphNode } from '../record/graph/drawing.ts'
import { stateOf, titleOf } from '../record/references.ts'
import type { Asked } from './intent.ts'
import { idOfSubject } from './subject.ts'

/** The graph has artifacts, not their versions. */
export async function centreOf({ ctx, project, artifact, provider }: Asked) {
  const id = idOfSubject({ artifact, provider }) ?? `project:${project.id}`
  const [centre, name, state] = await Promise.all([
    findCentre(ctx, id),
    titleOf(ctx, id),
    artifact || provider ? stateOf(ctx, id) : attentionIn(ctx, project.id).then((all) => all.state),
  ])
  return { id, name, centre: centre as Centre, state: state ?? 'UNKNOWN' }
}

/** A statement for each kind, which counts them all and names a few. */
export function tellNodes({ ctx }: Asked, nodes: GraphNode[], lead: string) {
  return Promise.all(
    [...groupBy(nodes, ({ kind }) => kind)].map(async ([kind, alike]) => {
      const total = sizeOf(alike)
      const ids = alike.flatMap(({ id, crowd }) => (crowd ? (crowd.newest ?? []) : id)).slice(0, MOST_TOLD)
      const names = await Promise.all(ids.map((id) => titleOf(ctx, id)))
      const which = names.length === 0 ? '' : `${total > names.length ? ', such as' : ':'} ${listed(names)}`
      return derived(
        `${lead} ${plural(total, kind.toLowerCase())}${which}.`,
        ...ids,
        ...(ids.length === 0 ? alike.map(({ crowd }) => crowd?.of) : []),
      )
    }),
  )
}
