import { GitCompareArrows } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { buttonClass } from '../controls/button.tsx'
import { CompareLink } from '../navigation/links.tsx'
import { StatusBanner } from '../display/status.tsx'
import { VERDICT_LABELS } from './verdicts.ts'

export const COMPARISON_BANNER = graphql(
  'fragment Paired on Comparison { verdict headline baseline { id } candidate { id } }',
)

/** A comparison in one sentence, with a link to its page. */
export const ComparisonBanner = ({ verdict, headline, baseline, candidate }: FragmentOf<typeof COMPARISON_BANNER>) => (
  <StatusBanner
    {...VERDICT_LABELS[verdict]}
    action={
      <CompareLink id={candidate.id} against={baseline.id} className={buttonClass()}>
        <GitCompareArrows /> Compare
      </CompareLink>
    }
  >
    {headline}
  </StatusBanner>
)
