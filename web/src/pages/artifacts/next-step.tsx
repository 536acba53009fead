import { Link } from '@tanstack/react-router'
import { HeartPulse, Search } from 'lucide-react'
import { buttonClass } from '../../ui/controls/button.tsx'
import { PromoteDialog } from '../../ui/jobs/promote/promote.tsx'
import { TopUp } from '../../ui/jobs/promote/top-up.tsx'
import { AGENT_IS_LOCAL, SCORER_IS_LOCAL } from '../../ui/jobs/runner-command.tsx'
import { explainRunnerNeed } from '../../ui/jobs/start/needs-runner.tsx'
import { StartJob } from '../../ui/jobs/start/start-job.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { BrokLink, InvestigationLink, JobLink } from '../../ui/navigation/links.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import type { Summary } from './summary-query.ts'

type Step = NonNullable<Summary['nextStep']>

const PRIMARY = buttonClass('primary')
/** A button that holds a user's name for something. */
const NAMED = 'h-auto! min-h-8 max-w-full whitespace-normal! wrap-anywhere'

function StepButtons({ kind, versions, job }: Step) {
  const { canEdit } = useProject()
  if (kind === 'PROMOTE' || kind === 'ROLL_BACK')
    return (
      <>
        {versions.map((version) => (
          <PromoteDialog
            key={version.id}
            look="primary"
            className={NAMED}
            isNamed
            version={version}
            active={version.owner.activeVersion}
          />
        ))}
        {job && (
          <InvestigationLink id={job.id} className={buttonClass()}>
            <Search /> See why
          </InvestigationLink>
        )}
      </>
    )
  if (kind === 'RUN')
    return versions.map((version) => (
      <StartJob
        key={version.id}
        look="primary"
        className={NAMED}
        preset={{ versions: [version] }}
        whyLocal={explainRunnerNeed(version)}
      >
        Run {version.artifact.name} v{version.number}
      </StartJob>
    ))
  if (kind === 'CHECK_HEALTH')
    return (
      <Link to="." search={{ tab: 'health' }} className={PRIMARY}>
        <HeartPulse /> See its checks
      </Link>
    )
  if (!job) return null
  const whyLocal = job.runner && (job.runner.callsAgent ? AGENT_IS_LOCAL : SCORER_IS_LOCAL)
  if (kind === 'TOP_UP') return canEdit && <TopUp id={job.id} whyLocal={whyLocal} />
  if (kind === 'SET_FLOOR') {
    const pinned = [job.agentVersion, job.datasetVersion, job.promptVersion, job.profileVersion]
    const model = job.model === job.agentVersion.model ? null : job.model
    const preset = { versions: pinned, options: { ...job, model } }
    return (
      <StartJob look="primary" className={NAMED} preset={preset} whyLocal={whyLocal}>
        Run with a lowest pass rate
      </StartJob>
    )
  }
  return kind === 'WAIT' ? (
    <JobLink id={job.id} className={buttonClass()}>
      Watch the job
    </JobLink>
  ) : (
    <InvestigationLink id={job.id} className={PRIMARY}>
      <Search /> Investigate
    </InvestigationLink>
  )
}

export const NextStepCard = ({ step, about }: { step: Step; about: string }) => (
  <Card
    title="What to do next"
    aside={
      step.question && (
        <BrokLink about={about} question={step.question}>
          Brok's reasoning
        </BrokLink>
      )
    }
  >
    <p className="wrap-anywhere">{step.reason}</p>
    <div className="mt-auto flex flex-wrap gap-2 empty:hidden">
      <StepButtons {...step} />
    </div>
  </Card>
)
