import { pluralize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { readFormValues, type FormValues } from '../../ui/forms/values.ts'
import { MAX_JOBS } from './rankings.ts'

const distinct = (list: string[]) => [...new Set(list.filter(Boolean))]

export const readMatrix = (values: FormValues) => ({
  agentVersionIds: distinct(values.all('agents')),
  datasetVersionIds: distinct(values.all('datasets')),
  promptVersionIds: distinct(values.all('prompts')),
  profileVersionIds: distinct(values.all('profiles')),
  models: distinct(values.list('models')),
})

const ITEM_COUNT = graphql('query ItemCount($id: ID!) { node(id: $id) { id ... on DatasetVersion { itemCount } } }')

/** Adds up the items of some dataset versions. */
function ItemTotal({ ids: [id, ...rest], children }: { ids: string[]; children(items: number): ReactNode }) {
  const node = useApiQuery(ITEM_COUNT, { id: id ?? '' }, { pause: !id }).data?.node
  if (!node || node.id !== id || !('itemCount' in node)) return null
  if (rest.length === 0) return children(node.itemCount)
  return <ItemTotal ids={rest}>{(others) => children(node.itemCount + others)}</ItemTotal>
}

/** How many jobs and calls the form around it would start. */
export function MatrixSize() {
  const output = useRef<HTMLOutputElement>(null)
  const [size, setSize] = useState({ jobs: 0, trials: 1, datasets: '' })
  useEffect(() => {
    const form = output.current?.form
    if (!form) return
    function measure(values: FormValues) {
      const matrix = readMatrix(values)
      const jobs = Object.values(matrix).reduce((product, list) => product * (list.length || 1), 1)
      const now = { jobs, trials: values.number('trials') ?? 0, datasets: matrix.datasetVersionIds.join() }
      setSize((before) => (JSON.stringify(before) === JSON.stringify(now) ? before : now))
    }
    // Rendering in the middle of an event would put a controlled field back before React has heard of its change.
    const read = () => void setTimeout(() => measure(readFormValues(form)))
    // A picker's versions arrive later, and with no event.
    const observer = new MutationObserver(read)
    observer.observe(form, { childList: true, subtree: true })
    form.addEventListener('input', read)
    read()
    return () => {
      observer.disconnect()
      form.removeEventListener('input', read)
    }
  }, [])
  const { jobs, trials } = size
  const ids = distinct(size.datasets.split(','))
  return (
    <output ref={output} className={clsx('rounded-md px-3 py-2', jobs > MAX_JOBS ? 'bg-warn-soft' : 'bg-accent-soft')}>
      <ItemTotal ids={ids}>
        {(items) =>
          `That makes ${pluralize(jobs, 'job')} and ${pluralize((jobs / ids.length) * items * (trials || 1), 'call')}${trials ? '' : ' in each round of trials'}, before retries and judges.`
        }
      </ItemTotal>
      {jobs > MAX_JOBS && ` A benchmark may have at most ${MAX_JOBS} jobs.`}&nbsp;
    </output>
  )
}
