import { Link } from '@tanstack/react-router'
import { FlaskConical } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { buttonClass } from '../../ui/button.tsx'
import { count } from '../../ui/format.ts'
import { isActive, JOB_ROW, sentenceOf, stateOf } from '../../ui/jobs/job-state.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { StartJob } from '../../ui/jobs/start-job.tsx'
import { KINDS, type Kind } from '../../ui/kinds.ts'
import { JobLink } from '../../ui/links.tsx'
import { Card, Empty, Loaded, Missing, Page, Section } from '../../ui/page.tsx'
import { Verdict } from '../../ui/state.tsx'
import { useProject } from '../../ui/workspace.ts'
import { FirstRun } from './first-run.tsx'
import { Trend } from './trend.tsx'

const OVERVIEW = graphql(
  `
    query Overview($project: ID!) {
      project(id: $project) {
        description
        agents {
          totalCount
        }
        prompts {
          totalCount
        }
        datasets {
          totalCount
        }
        profiles {
          totalCount
        }
        evaluationJobs(first: 20) {
          totalCount
          nodes {
            ...JobRow
          }
        }
      }
    }
  `,
  [JOB_ROW],
)

export function Overview() {
  const { id, name, params, canEdit } = useProject()
  const read = usePageRead(
    OVERVIEW,
    { project: id },
    { isLive: ({ project }) => project?.evaluationJobs.nodes.some(isActive) ?? false },
  )
  return (
    <Loaded read={read}>
      {({ project }) => {
        if (!project) return <Missing what="project" />
        const jobs = project.evaluationJobs.nodes
        const [latest] = jobs
        const kinds = Object.keys(KINDS) as Kind[]
        const isBare = !latest && (project.agents.totalCount === 0 || project.datasets.totalCount === 0)
        if (isBare && canEdit) return <FirstRun offerDemo={kinds.every((kind) => project[kind].totalCount === 0)} />
        return (
          <Page title={name} about={project.description} actions={<StartJob look="primary" />}>
            {latest ? (
              <>
                <Verdict
                  {...stateOf(latest)}
                  action={
                    <JobLink id={latest.id} className={buttonClass()}>
                      Open
                    </JobLink>
                  }
                >
                  The latest job ran {latest.agentVersion.artifact.name} v{latest.agentVersion.number} on{' '}
                  {latest.datasetVersion.artifact.name}. {sentenceOf(latest)}
                </Verdict>
                <div className="grid gap-4 lg:grid-cols-[minmax(0,1fr)_15rem]">
                  <Card title="Pass rate of recent jobs" aside="With 95% intervals, oldest first">
                    <Trend jobs={jobs.toReversed()} />
                  </Card>
                  <nav
                    aria-label="Contents"
                    className="card grid divide-line overflow-hidden max-lg:grid-cols-4 max-lg:divide-x lg:divide-y"
                  >
                    {kinds.map((kind) => {
                      const { Icon, title } = KINDS[kind]
                      return (
                        <Link
                          key={kind}
                          to="/p/$org/$project/$kind"
                          params={{ ...params, kind }}
                          className="flex items-center gap-2 px-3 py-3 hover:bg-hover lg:px-4"
                        >
                          <Icon className="text-muted" /> {title}
                          <span className="ml-auto text-lg font-semibold tabular-nums">
                            {count(project[kind].totalCount)}
                          </span>
                        </Link>
                      )
                    })}
                  </nav>
                </div>
                <Section
                  title="Recent evaluations"
                  aside={
                    <Link to="/p/$org/$project/evaluations" params={params} className="link">
                      All {count(project.evaluationJobs.totalCount)}
                    </Link>
                  }
                >
                  <JobsTable jobs={jobs.slice(0, 10)} />
                </Section>
              </>
            ) : (
              <Empty icon={FlaskConical} title="Nothing has been measured yet" action={<StartJob />}>
                {canEdit
                  ? 'Run an agent on a dataset, and its result appears here.'
                  : 'Results appear here once a member of the team runs an evaluation.'}
              </Empty>
            )}
          </Page>
        )
      }}
    </Loaded>
  )
}
