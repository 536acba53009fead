import { formatSliceSize, formatSliceTitle, formatSliceValue } from '@broks-forge/sdk/slice-wording'
import clsx from 'clsx'
import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Pager } from '../../ui/controls/pager.tsx'
import { RateBar, RateText } from '../../ui/jobs/bars.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { QuietQueryBoundary } from '../../ui/layout/query-boundary.tsx'

const SLICES = graphql(`
  query JobSliceValues($id: ID!, $column: String!, $after: String) {
    evaluationJob(id: $id) {
      summary {
        slices(columns: [$column]) {
          values(first: 10, after: $after) {
            totalCount
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              value
              items
              notRun
              unscored
              passRate
              passRateInterval {
                low
                high
              }
            }
          }
        }
      }
    }
  }
`)

export function SliceList({ id, column }: { id: string; column: string }) {
  const [after, setAfter] = useState<string>()
  const title = formatSliceTitle(column)
  return (
    <Card title={title} aside={<span className="whitespace-nowrap">Lowest first</span>} className="wrap-anywhere">
      <QuietQueryBoundary read={useApiQuery(SLICES, { id, column, after })}>
        {({ evaluationJob }) => {
          const values = evaluationJob?.summary.slices[0]?.values
          if (!values) return null
          return (
            <>
              <ul aria-label={title} className="flex flex-col gap-3.5">
                {values.nodes.map((slice, index) => (
                  // Two long values may be cut to the same text.
                  <li key={`${index} ${slice.value}`} className="flex flex-col gap-1.5">
                    <div className="flex flex-wrap justify-between gap-x-3">
                      <span className="flex min-w-0 flex-wrap items-baseline gap-x-2">
                        <span className={clsx(slice.value === null && 'text-muted italic')}>
                          {formatSliceValue(slice.value)}
                        </span>
                        <span className="text-xs whitespace-nowrap text-muted">{formatSliceSize(slice)}</span>
                      </span>
                      <RateText {...slice} />
                    </div>
                    <RateBar {...slice} />
                  </li>
                ))}
              </ul>
              <Pager list={values} after={after} onPage={setAfter} />
            </>
          )
        }}
      </QuietQueryBoundary>
    </Card>
  )
}
