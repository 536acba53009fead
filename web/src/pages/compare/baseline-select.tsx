import { useNavigate } from '@tanstack/react-router'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { choiceText, JOB_CHOICE, useJobChoices } from '../../ui/jobs/job-choices.ts'
import type { Comparison } from './comparison.ts'

// In a busy project, the newest jobs hold few of any one agent's.
const OF_AGENT = graphql(
  'query JobsOfItsAgent($id: ID!) { evaluationJob(id: $id) { agent { evaluationJobs(first: 100, status: COMPLETED) { nodes { ...JobChoice } } } } }',
  [JOB_CHOICE],
)

export function BaselineSelect({ id, baseline }: { id: string; baseline: Comparison['baseline'] | undefined }) {
  const navigate = useNavigate()
  const agent = useRead(OF_AGENT, { id }).data?.evaluationJob?.agent
  const { jobs = [] } = useJobChoices()
  const own = agent?.evaluationJobs.nodes.filter(({ stoppedEarly }) => !stoppedEarly) ?? []
  const others = jobs.filter((job) => !own.some((listed) => listed.id === job.id))
  const groups = Object.entries({ 'Newest of this agent': own, 'Newest in the project': others })
    .map(([label, group]) => ({ label, group: group.filter((job) => job.id !== id || job.id === baseline?.id) }))
    .filter(({ group }) => group.length > 0)
  return (
    <select
      aria-label="Baseline"
      className="control w-80"
      value={baseline?.id ?? ''}
      onChange={({ target }) => void navigate({ to: '.', search: { against: target.value } })}
    >
      {![...own, ...others].some((job) => job.id === baseline?.id) && (
        <option value={baseline?.id ?? ''}>{baseline?.name ?? 'Choose a baseline'}</option>
      )}
      {groups.map(({ label, group }) => (
        <optgroup key={label} label={label}>
          {group.map((job) => (
            <option key={job.id} value={job.id}>
              {choiceText(job)}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  )
}
