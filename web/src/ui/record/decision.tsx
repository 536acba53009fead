import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { RecordLink } from '../navigation/links.tsx'
import { Rationale } from './labels.tsx'
import { RelativeTime } from '../display/text.tsx'

export const DECISION = graphql(
  'fragment DecisionNote on Decision { id headline isCreation rationale at actor { name } artifact { name } }',
)

/** What was decided, by whom, when and why. */
export const DecisionNote = ({
  id,
  headline,
  isCreation,
  rationale,
  at,
  actor,
  artifact,
}: FragmentOf<typeof DECISION>) => (
  <div className="flex flex-col gap-2">
    <div className="flex flex-wrap gap-x-3">
      <RecordLink id={id} className="link font-medium wrap-anywhere">
        {artifact.name}: {headline}
      </RecordLink>
      <span className="text-muted">
        {actor.name}, <RelativeTime at={at} />
      </span>
    </div>
    <Rationale text={rationale} isCreation={isCreation} />
  </div>
)
