// Why a job failed, or why it regressed. The server has judged and ranked the findings.
import { formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { ReactNode } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { Section } from '../layout/page.tsx'
import { RankedRow } from './ranked-row.tsx'
import { REFERENCE, References } from '../record/reference.tsx'

export const ROOT_CAUSE = graphql(
  `
    fragment RootCause on RootCause {
      conclusion
      headline
      findings {
        cause
        title
        explanation
        severity
        basis
        confidence
        runs
        share
        recommendation
        examples {
          ...CitedReference
        }
        references {
          ...CitedReference
        }
        pattern {
          id
          title
        }
      }
    }
  `,
  [REFERENCE],
)

type RootCauseData = FragmentOf<typeof ROOT_CAUSE>

type FindingProps = RootCauseData['findings'][number] & { startsOpen: boolean }
type SectionProps = RootCauseData & { aside?: ReactNode; opensFirst?: boolean }

const Finding = ({ runs, share, examples, references, ...finding }: FindingProps) => (
  <RankedRow
    {...finding}
    note={runs !== null && share !== null && `${pluralize(runs, 'run')}, ${formatPercent(share)} of all`}
    text={finding.explanation}
    provenance={{ basis: finding.basis, confidence: finding.confidence, references }}
    facts={[
      ['What to do', finding.recommendation],
      ['Examples', examples.length > 0 && <References references={examples} />],
    ]}
  />
)

/** Shows nothing where nothing went wrong. */
export const RootCauseSection = ({ conclusion, headline, findings, aside, opensFirst = false }: SectionProps) =>
  conclusion !== 'NOTHING_TO_FIND' && (
    <Section title="Root cause" aside={aside}>
      {findings.length === 0 ? (
        <p className="text-muted">{headline}</p>
      ) : (
        <ol aria-label="Root cause" className="card divide-y overflow-clip">
          {findings.map((finding, index) => (
            <Finding key={finding.cause} {...finding} startsOpen={opensFirst && index === 0} />
          ))}
        </ol>
      )}
    </Section>
  )
