import { GitCompareArrows } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { buttonClass } from '../button.tsx'
import { CompareLink } from '../links.tsx'
import { Verdict } from '../state.tsx'
import { VERDICTS } from './verdicts.ts'

export const PAIRED = graphql('fragment Paired on Comparison { verdict headline baseline { id } candidate { id } }')

/** A comparison in one sentence, with a link to its page. */
export const Paired = ({ verdict, headline, baseline, candidate }: FragmentOf<typeof PAIRED>) => (
  <Verdict
    {...VERDICTS[verdict]}
    action={
      <CompareLink id={candidate.id} against={baseline.id} className={buttonClass()}>
        <GitCompareArrows /> Compare
      </CompareLink>
    }
  >
    {headline}
  </Verdict>
)
