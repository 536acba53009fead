import { graphql, type FragmentOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { VERSION_REF } from '../../navigation/links.tsx'
import { PromoteDialog } from './promote.tsx'

export const ADVISED_ROLLBACK = graphql(
  'fragment AdvisedRollback on Answer { intent recommendations { target { id kind } } }',
)

const TARGET = graphql(
  'query RollbackTarget($id: ID!) { node(id: $id) { ... on Version { ...VersionRef activation { id } owner: artifact { status activeVersion { id number } } } } }',
  [VERSION_REF],
)

function Rollback({ id }: { id: string }) {
  const node = useApiQuery(TARGET, { id }).data?.node
  if (!node || !('owner' in node) || node.id !== id) return null
  const { status, activeVersion } = node.owner
  if (status !== 'ACTIVE' || node.number >= activeVersion.number) return null
  return <PromoteDialog look="primary" isNamed version={node} active={activeVersion} />
}

/** A button for each rollback that an answer of Brok's recommends. */
export function AdvisedRollback({ intent, recommendations }: FragmentOf<typeof ADVISED_ROLLBACK>) {
  const advised = intent === 'ROLLBACK_ADVICE' ? recommendations : []
  return advised.flatMap(({ target: { id, kind } }) => (kind === 'VERSION' ? <Rollback key={id} id={id} /> : []))
}
