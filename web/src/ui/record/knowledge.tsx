import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { RecordLink } from '../navigation/links.tsx'
import { DescriptionList } from '../display/text.tsx'
import { describeNoReason } from './labels.tsx'

export const KNOWLEDGE = graphql(
  'fragment Knowledge on Knowledge { id chosen rationale outcome state basis confidence decision { id isCreation } }',
)

export const KnowledgeFacts = ({ chosen, rationale, outcome, decision }: FragmentOf<typeof KNOWLEDGE>) => (
  <DescriptionList
    isProse
    rows={[
      ['Chosen', <RecordLink id={decision.id}>{chosen}</RecordLink>],
      ['Why', rationale ?? <span className="text-muted">{describeNoReason(decision.isCreation)}</span>],
      ['What came of it', outcome],
    ]}
  />
)
