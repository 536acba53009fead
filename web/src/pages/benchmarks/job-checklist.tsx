import { pluralize } from '@broks-forge/sdk/format'
import { useState } from 'react'
import { SEARCH_HINT, useJobChoices } from '../../ui/jobs/picker/job-choices.ts'
import { JobLine } from '../../ui/jobs/picker/job-line.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'

/** Gives the form a `jobIds` for each ticked job, also for one that another search or page has replaced. */
export function JobChecklist({ without = [] }: { without?: string[] }) {
  const [typed, setTyped] = useState('')
  const [ticked, setTicked] = useState<string[]>([])
  const { jobs = [], isCurrent, note, pager } = useJobChoices(useProject().id, typed)
  const choices = jobs.filter(({ id }) => !without.includes(id))
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-1 font-medium">Jobs</legend>
      {ticked.map((id) => (
        <input key={id} type="hidden" name="jobIds" value={id} />
      ))}
      <input
        type="search"
        aria-label="Search jobs"
        placeholder={SEARCH_HINT}
        className="control"
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <div aria-busy={!isCurrent} className="max-h-64 overflow-y-auto rounded-md border p-1">
        {choices.map((job) => (
          <label
            key={job.id}
            className="flex min-h-8 items-center gap-2.5 rounded px-2 hover:bg-hover has-disabled:text-muted"
          >
            <input
              type="checkbox"
              className="size-3.5 shrink-0"
              disabled={job.lacksRuns}
              checked={ticked.includes(job.id)}
              onChange={({ target }) =>
                setTicked(target.checked ? [...ticked, job.id] : ticked.filter((id) => id !== job.id))
              }
            />
            <JobLine {...job} />
          </label>
        ))}
        {choices.length === 0 && (
          <p className="px-2 py-1.5 text-muted">{jobs.length > 0 ? 'The benchmark has all of these.' : note}</p>
        )}
      </div>
      <div className="flex items-center justify-between gap-3 text-muted">
        <span role="status">{pluralize(ticked.length, 'job')} ticked</span>
        {pager && <Pager {...pager} />}
      </div>
    </fieldset>
  )
}
