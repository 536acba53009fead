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

const TYPING_MS = 300

/** As JSON text. Empty while the form cannot be read, which starting the job would explain. */
function readEstimateInput(form: HTMLFormElement, readInput: (values: FormValues) => Input) {
  try {
    const input = readInput(readFormValues(form))
    return input.agentVersionId && input.datasetVersionId ? JSON.stringify({ ...input, gate: undefined }) : ''
  } catch {
    return ''
  }
}

/** What the form around it would call as it stands, and the likely cost. */
export function JobEstimate({ readInput }: { readInput(values: FormValues): Input }) {
  const section = useRef<HTMLElement>(null)
  const [typed, setTyped] = useState('')
  // After every render too, since a list of versions changes without an event as it loads.
  useEffect(() => {
    const form = section.current?.closest('form')
    const update = () => form && setTyped(readEstimateInput(form, readInput))
    update()
    form?.addEventListener('input', update)
    return () => form?.removeEventListener('input', update)
  })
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
      className="flex flex-col gap-2 rounded-md bg-hover px-3 py-2 wrap-anywhere"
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
