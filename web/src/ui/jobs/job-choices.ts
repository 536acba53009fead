import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { percent } from '../format.ts'
import { useProject } from '../workspace.ts'

export const JOB_CHOICE = graphql(`
  fragment JobChoice on EvaluationJob {
    id
    status
    stoppedEarly
    completedAt
    model
    summary {
      passRate
    }
    agent {
      id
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
    datasetVersion {
      number
      artifact {
        name
      }
    }
  }
`)

export type JobChoice = FragmentOf<typeof JOB_CHOICE>

const RECENT = graphql(
  'query JobsToChoose($id: ID!) { project(id: $id) { evaluationJobs(first: 200, status: COMPLETED) { totalCount nodes { ...JobChoice } } } }',
  [JOB_CHOICE],
)

const WHEN = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

/** One line that tells a job from the others in a list of choices. */
export function choiceText({
  agent,
  agentVersion,
  datasetVersion,
  promptVersion,
  model,
  summary,
  completedAt,
}: JobChoice) {
  const label = agentVersion.label ? ` (${agentVersion.label})` : ''
  const subject = `${agent.name} v${agentVersion.number}${label} on ${datasetVersion.artifact.name} v${datasetVersion.number}`
  const rate = summary.passRate !== null && percent(summary.passRate)
  const prompt = promptVersion && `${promptVersion.artifact.name} v${promptVersion.number}`
  return [subject, rate, prompt, model, completedAt && WHEN.format(new Date(completedAt))].filter(Boolean).join(' · ')
}

/** The project's newest whole jobs. `hint` says so when there are older ones. */
export function useJobChoices() {
  const list = useRead(RECENT, { id: useProject().id }).data?.project?.evaluationJobs
  return {
    jobs: list?.nodes.filter(({ stoppedEarly }) => !stoppedEarly),
    hint: list && list.totalCount > list.nodes.length ? `The newest ${list.nodes.length} jobs.` : undefined,
  }
}
