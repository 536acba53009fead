import { ListRestart, Play, RotateCw, Square } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { ActionButton, Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog, FormDialog } from '../../ui/overlays/dialog.tsx'
import { EraseDialog } from '../../ui/overlays/erase-dialog.tsx'
import { ExportMenu } from '../../ui/controls/export-menu.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { GATE_RULES } from '../../ui/forms/evaluation/gate-rules.ts'
import { isPendingOrRunning, getErasureLabel, type JobRow } from '../../ui/jobs/job-state.ts'
import { PromoteDialog } from '../../ui/jobs/promote/promote.tsx'
import { AGENT_IS_LOCAL, RunnerDialog, SCORER_IS_LOCAL } from '../../ui/jobs/runner-command.tsx'
import type { JobPreset } from '../../ui/jobs/start/start-form.tsx'
import { StartJob } from '../../ui/jobs/start/start-job.tsx'
import { formatJobName } from '../../ui/navigation/links.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { Rescore, RetryErrors } from './derive-job.tsx'
import { useShownSlices } from './job-slices.tsx'
import { SaveFailures } from './save-failures.tsx'
import { TopUp } from '../../ui/jobs/promote/top-up.tsx'

export const JOB_ACTIONS = graphql(
  `
    fragment JobActions on EvaluationJob {
      model
      isTroubled
      promotionMoves {
        subject
        versionId
        isRollback
      }
      gate {
        ...GateRules
        checks {
          name
          outcome
          reason
        }
      }
      agentVersion {
        model
        runOn
      }
      runner {
        callsAgent
        scorers {
          label
        }
      }
      summary {
        simulatorFailures
      }
      concurrency
      trials
      maxTrials
      retries
      timeoutMs
      spanWaitMs
      maxCostUsd
      slices
      part {
        where
        limit
        onlyFailed {
          id
        }
      }
      stopCause
      promptVersion {
        artifact {
          activeVersion {
            id
          }
        }
      }
      profileVersion {
        id
        number
        artifact {
          id
          name
        }
      }
      agent {
        status
        deletedAt
        activeVersion {
          id
          number
          label
        }
      }
    }
  `,
  [GATE_RULES],
)

const CANCEL = graphql('mutation CancelJob($id: ID!) { cancelEvaluation(id: $id) { id } }')

const RESUME = graphql(
  'mutation ResumeJob($id: ID!, $maxCostUsd: Float) { resumeEvaluation(id: $id, maxCostUsd: $maxCostUsd) { id } }',
)

type Job = JobRow & FragmentOf<typeof JOB_ACTIONS>

function Resume({ job: { id, maxCostUsd, runner, stopCause } }: { job: Job }) {
  if (runner)
    return (
      <RunnerDialog
        look="primary"
        icon={Play}
        command={`forge resume ${id}${stopCause === 'COST_LIMIT' ? ' --max-cost-usd AMOUNT' : ''}`}
        why={runner.callsAgent ? AGENT_IS_LOCAL : SCORER_IS_LOCAL}
      >
        Resume
      </RunnerDialog>
    )
  if (maxCostUsd === null)
    return (
      <ActionButton look="primary" icon={Play} action={() => mutate(RESUME, { id })}>
        Resume
      </ActionButton>
    )
  return (
    <FormDialog
      title="Resume the job"
      trigger={
        <Button look="primary" icon={Play}>
          Resume
        </Button>
      }
      submit="Resume"
      action={(values) => mutate(RESUME, { id, maxCostUsd: values.number('maxCostUsd') })}
    >
      <TextField
        name="maxCostUsd"
        label="Most cost ($)"
        type="number"
        step="any"
        required
        defaultValue={maxCostUsd}
        hint="For the whole job, or its matrix, with what has been spent so far."
      />
    </FormDialog>
  )
}

const toRerun = (job: Job, part: JobPreset['part']) => ({
  whyLocal: job.agentVersion.runOn === 'CLIENT' ? AGENT_IS_LOCAL : null,
  preset: {
    versions: [job.agentVersion, job.datasetVersion, job.promptVersion, job.profileVersion],
    options: { ...job, model: job.model === job.agentVersion.model ? null : job.model },
    part,
  },
})

const isAgentInUse = ({ agent }: Job) => agent.status === 'ACTIVE' && !agent.deletedAt

const isWholeJob = (job: Job) => job.status === 'COMPLETED' && !job.stoppedEarly && !getErasureLabel(job)

/** Its gate failed only because it was given nothing to hold the job to. */
const lacksStandard = (job: Job) =>
  isWholeJob(job) &&
  !job.part &&
  !job.isTroubled &&
  job.gate.minPassRate === null &&
  job.gate.checks.some(({ name, outcome }) => name === 'Pass rate' && outcome === 'FAIL')

export function NoStandardOffer({ job }: { job: Job }) {
  if (!useProject().canEdit || !lacksStandard(job) || !isAgentInUse(job)) return null
  const isLive = job.promotionMoves.length === 0
  return (
    <div className="-mt-2 flex flex-wrap items-center gap-2 px-1">
      <p className="mr-2 text-muted">
        Too strict? Run it again with a lowest pass rate{isLive && ', or make it the baseline for later jobs'}.
      </p>
      <StartJob small icon={RotateCw} {...toRerun(job, null)}>
        Set a lowest pass rate
      </StartJob>
      {isLive && <PromoteDialog small version={job.agentVersion} active={job.agent.activeVersion} job={job} />}
    </div>
  )
}

export function JobActions({ job }: { job: Job }) {
  const slices = useShownSlices(job)
  const { canEdit, canAdminister } = useProject()
  const { id, agent } = job
  const isInUse = isAgentInUse(job)
  const hasTexts = !getErasureLabel(job)
  const isWhole = isWholeJob(job)
  const unfinished = job.progress.errored + job.summary.simulatorFailures
  const hasCodeScorer = Boolean(job.runner?.scorers.length)
  // A re-score's own `runner` leaves out the agent, which a retry or another run calls.
  const whyLocal = job.agentVersion.runOn === 'CLIENT' ? AGENT_IS_LOCAL : hasCodeScorer ? SCORER_IS_LOCAL : null
  const canDerive = canEdit && isInUse && isWhole
  const hasFailures = hasTexts && job.progress.failed + job.progress.errored > 0
  if (isPendingOrRunning(job)) {
    return (
      canEdit && (
        <ConfirmDialog
          title={`Cancel the job of ${formatJobName(job)}?`}
          about="Calls in flight are aborted. Finished runs are kept, and the job can be resumed."
          verb="Stop the job"
          action={() => mutate(CANCEL, { id })}
          trigger={<Button icon={Square}>Cancel job</Button>}
        />
      )
    )
  }
  return (
    <>
      <ExportMenu id={id} slices={slices} />
      {canAdminister && !job.erasedAt && <EraseDialog id={id} noun="job" />}
      {canDerive && unfinished > 0 && <RetryErrors id={id} errored={unfinished} whyLocal={whyLocal} />}
      {hasFailures && <SaveFailures jobId={id} />}
      {canDerive && <Rescore id={id} hasCodeScorer={hasCodeScorer} />}
      {canDerive && !job.part && job.promotionMoves.length === 0 && <TopUp id={id} whyLocal={whyLocal} />}
      {isInUse && hasFailures && (
        <StartJob icon={ListRestart} {...toRerun(job, { onlyFailed: { id } })}>
          Run failed items
        </StartJob>
      )}
      {isInUse && (
        <StartJob icon={RotateCw} {...toRerun(job, job.part)}>
          Run again
        </StartJob>
      )}
      {job.status !== 'COMPLETED' && hasTexts && canEdit && <Resume job={job} />}
      {isWhole && !job.part && isInUse && !(lacksStandard(job) && job.promotionMoves.length === 0) && (
        <PromoteDialog
          look={
            job.gate.outcome === 'PASS' && job.promotionMoves.some((move) => !move.isRollback) ? 'primary' : 'plain'
          }
          version={job.agentVersion}
          active={agent.activeVersion}
          job={job}
          isNamed
        />
      )}
    </>
  )
}
