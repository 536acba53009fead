import { formatCallee } from '@broks-forge/sdk/estimate-wording'
import clsx from 'clsx'
import { use, useEffect, useRef, useState } from 'react'
import { toApiError } from '../../../api/client.ts'
import { graphql, type VariablesOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { FormErrorContext } from '../../forms/form.tsx'
import { readFormValues, type FormValues } from '../../forms/values.ts'
import { useDebounced } from '../../hooks/use-debounced.ts'

const ESTIMATE = graphql(`
  query EstimateEvaluation($input: StartEvaluationInput!) {
    estimateEvaluation(input: $input) {
      headline
      notes
      callees {
        role
        label
        model
        calls {
          low
          high
        }
        reusedCalls
        costUsd {
          low
          high
        }
        basis
      }
    }
  }
`)

type Input = VariablesOf<typeof ESTIMATE>['input']

interface Props {
  /** The id of each version, by its picker's name. */
  picked: Partial<Record<string, string>>
  readOptions(values: FormValues): Partial<Input>
}

const TYPING_MS = 300

/** As JSON text. Empty while the form cannot be read, which starting the job would explain. */
function readEstimateInput(form: HTMLFormElement, { picked, readOptions }: Props) {
  const { agent, dataset, prompt, profile } = picked
  if (!agent || !dataset) return ''
  const ids = { agentVersionId: agent, datasetVersionId: dataset, promptVersionId: prompt, profileVersionId: profile }
  try {
    return JSON.stringify({ ...readOptions(readFormValues(form)), ...ids, gate: undefined })
  } catch {
    return ''
  }
}

/** What the form around it would call as it stands, and the likely cost. */
export function JobEstimate({ picked, readOptions }: Props) {
  const section = useRef<HTMLElement>(null)
  const [typed, setTyped] = useState('')
  useEffect(() => {
    const form = section.current?.closest('form')
    const update = () => form && setTyped(readEstimateInput(form, { picked, readOptions }))
    // Once React has seen the event, since a render before that would undo the edit of a controlled field.
    const updateSoon = () => void setTimeout(update)
    update()
    form?.addEventListener('input', updateSoon)
    return () => form?.removeEventListener('input', updateSoon)
  }, [picked, readOptions])
  const asked = useDebounced(typed, TYPING_MS)
  const { data, error, isBusy } = useApiQuery(
    ESTIMATE,
    { input: JSON.parse(asked || '{}') as Input },
    { pause: !asked },
  )
  const isRefused = use(FormErrorContext) !== undefined
  const estimate = asked && !error ? data?.estimateEvaluation : undefined
  const isStale = isBusy || asked !== typed
  const problem = asked && error && !isRefused ? ` ${toApiError(error).message}` : ''
  return (
    <section
      ref={section}
      aria-label="Estimate"
      aria-busy={isStale}
      className="flex min-h-24 flex-col gap-2 rounded-md bg-hover px-3 py-2 wrap-anywhere"
    >
      <p className={clsx(estimate && !isStale ? 'font-medium' : 'text-muted')}>
        {estimate?.headline ?? (isStale ? 'Counting the calls…' : `There is no estimate.${problem}`)}
      </p>
      {estimate && (
        <dl className="grid gap-x-4 sm:grid-cols-[fit-content(50%)_1fr]">
          {estimate.callees.map(formatCallee).map(({ name, calls, cost }, index) => (
            <div key={index} className="contents">
              <dt className="text-muted">{name}</dt>
              <dd>
                {calls}; {cost}
              </dd>
            </div>
          ))}
        </dl>
      )}
      {estimate && estimate.notes.length > 0 && <p className="text-xs text-muted">{estimate.notes.join(' ')}</p>}
    </section>
  )
}
