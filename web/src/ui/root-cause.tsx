// Why a job failed, or why it regressed. The server has judged and ranked the findings.
import { percent, plural } from '@broks-forge/sdk/format'
import type { ReactNode } from 'react'
import { graphql, type FragmentOf } from '../api/graphql.ts'
import { PatternLink } from './links.tsx'
import { Section } from './page.tsx'
import { RankedRow } from './ranked-row.tsx'
import { Grounds } from './record.tsx'
import { REFERENCE, References } from './reference.tsx'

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

type Found = FragmentOf<typeof ROOT_CAUSE>

function Finding({
  runs,
  share,
  examples,
  references,
  pattern,
  ...finding
}: Found['findings'][number] & { startsOpen: boolean }) {
  return (
    <RankedRow
      {...finding}
      note={runs !== null && share !== null && `${plural(runs, 'run')}, ${percent(share)} of all`}
      text={finding.explanation}
      aside={
        <span className="*:items-end max-lg:*:flex-col">
          <Grounds basis={finding.basis} confidence={finding.confidence} />
        </span>
      }
      facts={[
        ['What to do', finding.recommendation],
        ['Examples', examples.length > 0 && <References references={examples} />],
        ['Rests on', references.length > 0 && <References references={references} />],
        [
          'Pattern',
          <PatternLink key="pattern" id={pattern.id}>
            {pattern.title}
          </PatternLink>,
        ],
      ]}
    />
  )
}

/** Shows nothing where nothing went wrong. */
export const RootCause = ({
  conclusion,
  headline,
  findings,
  aside,
  opensFirst = false,
}: Found & { aside?: ReactNode; opensFirst?: boolean }) =>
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
