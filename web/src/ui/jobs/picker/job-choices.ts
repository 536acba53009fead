import { formatPercent } from '@broks-forge/sdk/format'
import { useState } from 'react'
import { toApiError } from '../../../api/client.ts'
import { graphql, type FragmentOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { useDebounced } from '../../hooks/use-debounced.ts'

const JOB_CHOICE = graphql(`
  fragment JobChoice on EvaluationJob {
    id
    stoppedEarly
    part {
      items
    }
    completedAt
    model
    summary {
      passRate
    }
    agent {
      name
    }
    agentVersion {
      number
      label
    }
    promptVersion {
      number
      artifact {
        name
      }
    }
    profileVersion {
      number
      artifact {
        name
      }
    }
    datasetVersion {
      number
      artifact {
        name
      }
    }
  }
`)

type Job = FragmentOf<typeof JOB_CHOICE>

const CHOICES = graphql(
  'fragment JobChoices on EvaluationJobConnection { totalCount pageInfo { hasNextPage endCursor } nodes { ...JobChoice } }',
  [JOB_CHOICE],
)

const JOBS = graphql(
  `
    query JobsToChoose($owner: ID!, $search: String, $after: String) {
      node(id: $owner) {
        ... on Project {
          evaluationJobs(status: COMPLETED, search: $search, after: $after) {
            ...JobChoices
          }
        }
        ... on Agent {
          evaluationJobs(status: COMPLETED, search: $search, after: $after) {
            ...JobChoices
          }
        }
      }
    }
  `,
  [CHOICES],
)

const CHOSEN = graphql('query ChosenJob($id: ID!) { evaluationJob(id: $id) { ...JobChoice } }', [JOB_CHOICE])

const TYPING_MS = 200

export const SEARCH_HINT = 'Search by agent, version, dataset, prompt or model'

const WHEN = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

/** What tells a job from the others in a list of choices. */
function toJobChoice({
  agent,
  agentVersion,
  datasetVersion,
  promptVersion,
  profileVersion,
  model,
  summary,
  ...job
}: Job) {
  const label = agentVersion.label ? ` (${agentVersion.label})` : ''
  const prompt = promptVersion && `${promptVersion.artifact.name} v${promptVersion.number}`
  const profile = profileVersion
    ? `Profile ${profileVersion.artifact.name} v${profileVersion.number}`
    : 'Default metrics'
  const rate = summary.passRate === null ? '' : formatPercent(summary.passRate)
  return {
    id: job.id,
    /** It has too few runs to be compared or ranked. */
    lacksRuns: job.stoppedEarly || job.part !== null,
    title: `${agent.name} v${agentVersion.number}${label} on ${datasetVersion.artifact.name} v${datasetVersion.number}`,
    detail: [job.completedAt && WHEN.format(new Date(job.completedAt)), prompt, model, profile]
      .filter(Boolean)
      .join(' · '),
    rate: job.stoppedEarly ? 'Stopped early' : job.part ? 'Part' : rate,
  }
}

export type JobChoice = ReturnType<typeof toJobChoice>

/** The completed jobs of a project or an agent that the text finds, newest first and a page at a time. */
export function useJobChoices(owner: string, typed = '') {
  const search = useDebounced(typed.trim(), TYPING_MS)
  const [page, setPage] = useState<{ owner: string; search: string; after: string | undefined }>()
  const after = page?.owner === owner && page.search === search ? page.after : undefined
  const { data, error, isBusy } = useApiQuery(JOBS, { owner, search, after })
  const list = data?.node && 'evaluationJobs' in data.node ? data.node.evaluationJobs : undefined
  const none = search ? 'No completed job matches.' : 'There is no completed job to choose.'
  return {
    jobs: list?.nodes.map(toJobChoice),
    isCurrent: search === typed.trim() && !isBusy,
    /** What to say in place of an empty list. */
    note: error ? toApiError(error).message : list ? none : 'Loading…',
    pager: list && { list, after, onPage: (next: string | undefined) => setPage({ owner, search, after: next }) },
  }
}

/** The line for a job that may be on no page of choices. Null for an id that is no job's. */
export function useChoiceText(id: string | undefined) {
  const { data, isBusy } = useApiQuery(CHOSEN, { id: id ?? '' }, { pause: !id })
  const job = data?.evaluationJob
  if (!job || job.id !== id) return isBusy ? '…' : null
  const { title, rate, detail } = toJobChoice(job)
  return [title, rate, detail].filter(Boolean).join(' · ')
}
