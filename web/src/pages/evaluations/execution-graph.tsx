import { formatCount } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import { ArrowRight, CornerDownRight } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { humanizeName } from '../../ui/display/format.ts'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { Card } from '../../ui/layout/page.tsx'
import { StatusIcon, TONES } from '../../ui/display/status.tsx'
import { STAGE_STATES } from './stage-states.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'

export const EXECUTION_GRAPH = graphql(`
  fragment ExecutionGraph on EvaluationJob {
    executionGraph {
      name
      status
      entered
      passed
      broke
      explanation
      reasons {
        name
        count
      }
    }
  }
`)

type Job = FragmentOf<typeof EXECUTION_GRAPH>
type Step = Job['executionGraph'][number]
type Outcome = keyof typeof OUTCOME_LABELS

/** What a run that breaks at a step counts as. */
const OUTCOME_AT: Partial<Record<Step['name'], Outcome>> = { CALL: 'ERRORED', JUDGE: 'UNSCORED', RESULT: 'FAILED' }
const MAX_REASONS = 3

function FailureReasons({ step: { name, broke, reasons }, outcome }: { step: Step; outcome: Outcome }) {
  return (
    <div className="flex gap-1.5 text-xs">
      <CornerDownRight className="size-3.5 text-muted" />
      <div className="min-w-0 flex-1">
        <Link
          to="."
          search={{ outcome }}
          resetScroll={false}
          className={clsx('font-medium underline-offset-2 hover:underline', TONES[OUTCOME_LABELS[outcome].tone].text)}
        >
          {formatCount(broke)} {outcome.toLowerCase()}
        </Link>
        {reasons.slice(0, MAX_REASONS).map((reason) => (
          <p key={reason.name} className="text-muted tabular-nums wrap-anywhere">
            {name === 'CALL' ? humanizeName(reason.name) : formatMetricLabel(reason.name)} ({formatCount(reason.count)})
          </p>
        ))}
        {reasons.length > MAX_REASONS && <p className="text-muted">and {reasons.length - MAX_REASONS} more</p>}
      </div>
    </div>
  )
}

function StepNode({ step, planned }: { step: Step; planned: number }) {
  const outcome = step.broke > 0 ? OUTCOME_AT[step.name] : undefined
  // Broken runs have the colour that they have everywhere else on the page.
  const { tone, word } = outcome ? OUTCOME_LABELS[outcome] : STAGE_STATES[step.status]
  const width = (runs: number) => ({ width: `${(100 * runs) / planned}%` })
  return (
    <li className="relative flex min-w-0 flex-col gap-1.5">
      {step.name !== 'INPUT' && (
        <ArrowRight className="absolute top-5.5 -left-5 size-3.5 text-muted @max-4xl:top-9.5 @max-lg:hidden" />
      )}
      <div className="flex items-center gap-x-1.5 whitespace-nowrap @lg:@max-4xl:flex-wrap">
        <StatusIcon tone={tone} className="size-3.5" />
        <span className="font-medium">{humanizeName(step.name)}</span>
        <span className="sr-only">{word}</span>
        <span className="ml-auto text-xs text-muted tabular-nums @lg:@max-4xl:w-full">
          {formatCount(step.passed)} of {formatCount(step.entered)}
        </span>
      </div>
      <div aria-hidden className="flex h-1.5 gap-px overflow-hidden rounded-full bg-hover">
        <div className={step.status === 'SKIPPED' ? 'bg-edge' : 'bg-good-fill'} style={width(step.passed)} />
        {step.broke > 0 && <div className={clsx('min-w-0.5', TONES[tone].fill)} style={width(step.broke)} />}
      </div>
      {outcome ? (
        <FailureReasons step={step} outcome={outcome} />
      ) : (
        <p className="text-xs text-muted">{step.explanation}</p>
      )}
    </li>
  )
}

export const ExecutionGraph = ({ job: { executionGraph: steps } }: { job: Job }) => (
  <Card title="Execution" aside="Runs that passed each step" className="@container">
    <ol aria-label="Steps" className="grid grid-cols-1 gap-x-6.5 gap-y-3 @lg:grid-cols-5">
      {steps.map((step) => (
        <StepNode key={step.name} step={step} planned={steps[0]?.entered ?? 1} />
      ))}
    </ol>
  </Card>
)
