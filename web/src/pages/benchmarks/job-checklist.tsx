import { useState } from 'react'
import { choiceText, useJobChoices } from '../../ui/jobs/job-choices.ts'

/** Gives the form a `jobIds` for each ticked job, also for one that the filter hides. */
export function JobChecklist({ without = [] }: { without?: string[] }) {
  const { jobs, hint } = useJobChoices()
  const [filter, setFilter] = useState('')
  const words = filter.toLowerCase().split(/\s+/)
  const choices = jobs
    ?.filter(({ id }) => !without.includes(id))
    .map((job) => ({ id: job.id, text: choiceText(job) }))
    .map((job) => ({ ...job, isShown: words.every((word) => job.text.toLowerCase().includes(word)) }))
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-1 font-medium">Jobs</legend>
      <input
        type="search"
        aria-label="Filter jobs"
        placeholder="Filter jobs"
        className="control"
        onChange={(event) => setFilter(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <div aria-busy={!choices} className="max-h-64 overflow-y-auto rounded-md border p-1">
        {choices?.map(({ id, text, isShown }) => (
          <label key={id} hidden={!isShown} className="flex min-h-8 items-center gap-2 rounded px-2 hover:bg-hover">
            <input type="checkbox" name="jobIds" value={id} className="size-3.5 shrink-0" />
            <span className="min-w-0 wrap-anywhere">{text}</span>
          </label>
        ))}
        {!choices?.some(({ isShown }) => isShown) && (
          <p className="px-2 py-1.5 text-muted">
            {!choices ? 'Loading…' : choices.length > 0 ? 'No job matches.' : 'There is no completed job to add.'}
          </p>
        )}
      </div>
      {hint && <p className="text-xs text-muted">{hint}</p>}
    </fieldset>
  )
}
