import { ArrowUpCircle, Undo2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Button, type ButtonProps } from '../button.tsx'
import { Dialog } from '../dialog.tsx'
import { TextArea } from '../forms/fields.tsx'
import { Form } from '../forms/form.tsx'
import { JobLink, VersionName, type VersionRef } from '../links.tsx'
import { Loaded } from '../page.tsx'
import { StateLabel, Tag } from '../state.tsx'
import { Time } from '../text.tsx'
import { toast } from '../toast.tsx'
import { useProject } from '../workspace.ts'
import { RateText } from './bars.tsx'
import { JOB_ROW, stateOf } from './job-state.ts'

const EVIDENCE = graphql(
  `
    query VersionEvidence($id: ID!) {
      node(id: $id) {
        ... on Version {
          evaluationJobs(first: 4) {
            totalCount
            nodes {
              ...JobRow
            }
          }
        }
      }
    }
  `,
  [JOB_ROW],
)

const PROMOTE_VERSION = graphql(`
  mutation PromoteVersion($id: ID!, $reason: String) {
    promoteVersion(id: $id, reason: $reason) {
      id
    }
  }
`)

const PROMOTE_JOB = graphql(`
  mutation PromoteJob($id: ID!, $reason: String) {
    promoteEvaluation(id: $id, reason: $reason) {
      id
    }
  }
`)

type Version = Omit<VersionRef, 'artifact'>

function Evidence({ version, role }: { version: Version; role: string }) {
  return (
    <section className="card">
      <h3 className="flex h-8 items-center gap-2 border-b px-3 font-medium">
        <VersionName {...version} /> <Tag>{role}</Tag>
      </h3>
      <Loaded read={useRead(EVIDENCE, { id: version.id })}>
        {({ node }) => {
          const jobs = node && 'evaluationJobs' in node ? node.evaluationJobs : undefined
          if (!jobs?.totalCount)
            return (
              <p className="px-3 py-2">
                <StateLabel tone="unknown" word="Not measured. No job has run this version." />
              </p>
            )
          return (
            <ul className="py-1">
              {jobs.nodes.map((job) => (
                <li key={job.id} className="relative flex h-7 items-center gap-3 px-3 hover:bg-hover">
                  <JobLink id={job.id} className="row-link w-24 shrink-0">
                    <StateLabel {...stateOf(job)} />
                  </JobLink>
                  <span className="min-w-0 flex-1 truncate">
                    {job.datasetVersion.artifact.name} v{job.datasetVersion.number}
                  </span>
                  <RateText {...job.summary} unscored={job.progress.unscored} />
                  <span className="w-20 text-right">
                    <Time at={job.completedAt ?? job.createdAt} />
                  </span>
                </li>
              ))}
              {jobs.totalCount > jobs.nodes.length && (
                <li className="px-3 py-1 text-xs text-muted">
                  The latest {jobs.nodes.length} of {jobs.totalCount} jobs.
                </li>
              )}
            </ul>
          )
        }}
      </Loaded>
    </section>
  )
}

interface Props extends ButtonProps {
  version: VersionRef
  active: Version
  /** Promotes everything that this job pinned, and records the job as the baseline. */
  job?: { id: string; promptVersion: VersionRef | null }
}

export function Promote({ version, active, job, ...button }: Props) {
  if (!useProject().canEdit) return null
  const isRollback = version.number < active.number
  const verb = version.id === active.id ? 'Make baseline' : isRollback ? 'Roll back' : 'Promote'
  const subject = `${version.artifact.name} v${version.number}`
  const prompt = job?.promptVersion && `, with ${job.promptVersion.artifact.name} v${job.promptVersion.number},`
  return (
    <Dialog
      wide
      title={
        version.id === active.id
          ? `Make this job the baseline of ${subject}`
          : `${verb} ${isRollback ? 'to ' : ''}${subject}`
      }
      about={
        job
          ? `${subject}${prompt ?? ''} will be active, with this job on record as the baseline.`
          : `It replaces v${active.number} as the active version.`
      }
      trigger={
        <Button icon={isRollback ? Undo2 : ArrowUpCircle} {...button}>
          {verb}
        </Button>
      }
    >
      {(close) => (
        <Form
          submit={verb}
          onCancel={close}
          action={async (values) => {
            const reason = values.text('reason')
            await (job
              ? mutate(PROMOTE_JOB, { id: job.id, reason })
              : mutate(PROMOTE_VERSION, { id: version.id, reason }))
            close()
            toast(`${subject} is active.`)
          }}
        >
          {version.id !== active.id && <Evidence version={version} role="Candidate" />}
          <Evidence version={active} role="Active now" />
          <TextArea
            name="reason"
            label="Reason"
            required
            autoFocus
            hint="It is kept word for word, for whoever asks later why this version is live."
          />
        </Form>
      )}
    </Dialog>
  )
}
