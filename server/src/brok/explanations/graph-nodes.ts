import { formatList, pluralize } from '@broks-forge/sdk/format'
import { derivedStatement, MAX_LISTED } from '../../diagnosis/statements.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { loadAttention } from '../../record/states/attention.ts'
import { findCentre, type GraphCentre } from '../../record/graph/centre.ts'
import { countRepresented, type GraphNode } from '../../record/graph/graph-builder.ts'
import { loadReferenceState, loadReferenceTitle } from '../../record/references.ts'
import type { QuestionContext } from '../intent.ts'
import { toSubjectId } from '../scope/subject.ts'

/** The graph has artifacts, not their versions. */
export async function loadGraphCentre({ ctx, project, artifact, provider }: QuestionContext) {
  const id = toSubjectId({ artifact, provider }) ?? `project:${project.id}`
  const [centre, name, state] = await Promise.all([
    findCentre(ctx, id),
    loadReferenceTitle(ctx, id),
    artifact || provider ? loadReferenceState(ctx, id) : loadAttention(ctx, project.id).then((all) => all.state),
  ])
  return { id, name, centre: centre as GraphCentre, state: state ?? 'UNKNOWN' }
}

/** A statement for each kind, which counts them all and names a few. */
export function describeGraphNodes({ ctx }: QuestionContext, nodes: GraphNode[], lead: string) {
  return Promise.all(
    [...groupBy(nodes, ({ kind }) => kind)].map(async ([kind, alike]) => {
      const total = countRepresented(alike)
      const ids = alike.flatMap(({ id, crowd }) => (crowd ? (crowd.newest ?? []) : id)).slice(0, MAX_LISTED)
      const names = await Promise.all(ids.map((id) => loadReferenceTitle(ctx, id)))
      const which = names.length === 0 ? '' : `${total > names.length ? ', such as' : ':'} ${formatList(names)}`
      return derivedStatement(
        `${lead} ${pluralize(total, kind.toLowerCase())}${which}.`,
        ...ids,
        ...(ids.length === 0 ? alike.map(({ crowd }) => crowd?.of) : []),
      )
    }),
  )
}
