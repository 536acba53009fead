import { pluralize } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { humanizeName } from '../display/format.ts'
import { OpenLink } from '../navigation/links.tsx'
import { RankedRow } from './ranked-row.tsx'
import { Tag } from '../display/status.tsx'

export const RECOMMENDATION = graphql(`
  fragment Recommendation on Recommendation {
    subject {
      id
      title
    }
    category
    severity
    title
    why
    whatChanged
    howToFix
    expectedImprovement
    basis
    confidence
    items
    evidence {
      id
      kind
      title
    }
    pattern {
      id
      title
    }
  }
`)

type Props = FragmentOf<typeof RECOMMENDATION> & { startsOpen: boolean; showsSubject: boolean }

export function RecommendationRow({ subject, category, why, items, ...rest }: Props) {
  const behind = items > 0 ? `from ${pluralize(items, 'scored item')}` : 'as no job has measured it'
  return (
    <RankedRow
      {...rest}
      note={rest.showsSubject && subject.title}
      text={why}
      aside={<Tag>{humanizeName(category)}</Tag>}
      provenance={{ basis: rest.basis, confidence: rest.confidence, references: rest.evidence, behind }}
      facts={[
        ['How to fix', rest.howToFix],
        ['What to expect', rest.expectedImprovement],
        ['What changed', rest.whatChanged],
        ['Subject', rest.showsSubject && <OpenLink id={subject.id}>{subject.title}</OpenLink>],
      ]}
    />
  )
}
