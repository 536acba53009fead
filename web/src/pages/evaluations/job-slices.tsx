import { lazy, Suspense } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { FilterSelect } from '../../ui/controls/filters.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { explainChunkLoadError } from '../../api/fetch-server.ts'

const SliceList = lazy(() =>
  import('./slice-list.tsx').then((list) => ({ default: list.SliceList }), explainChunkLoadError),
)

export const JOB_SLICES = graphql(
  'fragment JobSlices on EvaluationJob { id slices sliced: datasetVersion { expectedColumn columns { name } } }',
)

/** The column that is picked, and the job's own. */
export function useShownSlices({ slices }: { slices: string[] }) {
  const [{ by }] = useUrlState()
  return [...new Set([by ?? [], slices].flat())]
}

export function JobSlices({ job }: { job: FragmentOf<typeof JOB_SLICES> }) {
  const { id, sliced } = job
  const offered = [...sliced.columns.map(({ name }) => name), sliced.expectedColumn ?? []].flat()
  const shown = useShownSlices(job)
  if (offered.length + shown.length === 0) return null
  return (
    <Section
      title="Slices"
      aside={<FilterSelect name="by" label="Pass rate by…" options={offered.map((name) => [name, name])} />}
    >
      {shown.length === 0 && <p className="text-muted">Pick a column to see the pass rate for each of its values.</p>}
      <div className="grid items-start gap-4 empty:hidden lg:has-[>:nth-child(2)]:grid-cols-2">
        <Suspense>
          {shown.map((column) => (
            <SliceList key={column} id={id} column={column} />
          ))}
        </Suspense>
      </div>
    </Section>
  )
}
