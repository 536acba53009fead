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

const Evidence = ({ evidence }: Pick<Props, 'evidence'>) => (
  <ul>
    {evidence.map(({ id, kind, title }) => (
      <li key={id}>
        <OpenLink id={id}>{title}</OpenLink>{' '}
        <span className="text-xs text-muted">{humanizeName(kind).toLowerCase()}</span>
      </li>
    ))}
  </ul>
)

export function RecommendationRow({ subject, category, why, items, ...rest }: Props) {
  const isCited = rest.evidence.some(({ id }) => id === subject.id)
  const behind = items > 0 ? `from ${pluralize(items, 'scored item')}` : 'as no job has measured it'
  return (
    <RankedRow
      {...rest}
      note={rest.showsSubject && subject.title}
      text={why}
      aside={<Tag>{humanizeName(category)}</Tag>}
      facts={[
        ['How to fix', rest.howToFix],
        ['What to expect', rest.expectedImprovement],
        ['What changed', rest.whatChanged],
        ['Confidence', `${humanizeName(rest.confidence)}, ${behind}`],
        ['Basis', humanizeName(rest.basis)],
        ['Subject', rest.showsSubject && !isCited && <OpenLink id={subject.id}>{subject.title}</OpenLink>],
        ['Evidence', <Evidence evidence={rest.evidence} />],
      ]}
    />
  )
}
