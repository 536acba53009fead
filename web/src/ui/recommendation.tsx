import { ChevronRight } from 'lucide-react'
import { graphql, type FragmentOf } from '../api/graphql.ts'
import { plural, words } from './format.ts'
import { OpenLink } from './links.tsx'
import { PatternLink } from './pattern-link.tsx'
import { SeverityLabel } from './severity.tsx'
import { Tag } from './state.tsx'
import { Facts } from './text.tsx'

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
        <OpenLink id={id}>{title}</OpenLink> <span className="text-xs text-muted">{words(kind).toLowerCase()}</span>
      </li>
    ))}
  </ul>
)

export function Recommendation({ subject, severity, category, title, why, pattern, items, ...rest }: Props) {
  const isCited = rest.evidence.some(({ id }) => id === subject.id)
  const behind = items > 0 ? `from ${plural(items, 'scored item')}` : 'as no job has measured it'
  return (
    <li>
      <details open={rest.startsOpen} className="group">
        <summary className="grid list-none grid-cols-[5rem_minmax(0,1fr)_auto_1rem] items-start gap-x-2 px-4 py-2.5 hover:bg-hover">
          <SeverityLabel severity={severity} />
          <span className="wrap-anywhere">
            <span className="font-semibold">{title}</span>
            {rest.showsSubject && <span className="text-muted"> · {subject.title}</span>}
            <span className="mt-0.5 block max-w-4xl">{why}</span>
          </span>
          <Tag>{words(category)}</Tag>
          <ChevronRight className="mt-0.5 text-muted transition-transform group-open:rotate-90" />
        </summary>
        <div className="max-w-5xl pt-1 pr-4 pb-4 pl-26">
          <Facts
            rows={[
              ['How to fix', rest.howToFix],
              ['What to expect', rest.expectedImprovement],
              ['What changed', rest.whatChanged],
              ['Confidence', `${words(rest.confidence)}, ${behind}`],
              ['Basis', words(rest.basis)],
              ['Subject', rest.showsSubject && !isCited && <OpenLink id={subject.id}>{subject.title}</OpenLink>],
              ['Evidence', <Evidence key="evidence" evidence={rest.evidence} />],
              [
                'Pattern',
                <PatternLink key="pattern" id={pattern.id}>
                  {pattern.title}
                </PatternLink>,
              ],
            ]}
          />
        </div>
      </details>
    </li>
  )
}
