import { pluralize } from '@broks-forge/sdk/format'
import { mutate } from '../../../api/client.ts'
import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { useIdempotencyKey } from '../../../api/use-idempotency-key.ts'
import { Notice } from '../../display/status.tsx'
import { Checkbox } from '../../forms/fields.tsx'
import type { FormValues } from '../../forms/values.ts'
import { useOpenJob } from '../../navigation/links.tsx'
import { AGENT_IS_LOCAL, RunnerCommand, SCORER_IS_LOCAL } from '../runner-command.tsx'

const DEPTH = graphql(`
  query BaselineDepth($id: ID!) {
    evaluationJob(id: $id) {
      id
      agentVersion {
        id
        runOn
      }
      runner {
        callsAgent
      }
      asBaseline {
        trials
        warning
        mayServeOtherBuild
      }
    }
  }
`)

const TOP_UP = graphql(
  'mutation TopUp($id: ID!, $isSameBuild: Boolean, $key: String) { job: topUpEvaluation(id: $id, isSameBuild: $isSameBuild, idempotencyKey: $key) { id } }',
)

/** Starts the top-up that a form with `TopUpFields` asks for, and opens it. */
export function useTopUp() {
  const [open, key] = [useOpenJob(), useIdempotencyKey()]
  return (id: string, values: FormValues) =>
    mutate(TOP_UP, { id, key, isSameBuild: values.flag('isSameBuild') }).then(({ job }) => open(job.id))
}

/** With `isOffer` it is a choice within another form, and is shown only for a job that needs it. */
export function TopUpFields({ id, isOffer }: { id: string; isOffer?: boolean }) {
  const job = useApiQuery(DEPTH, { id }).data?.evaluationJob
  if (!job?.asBaseline || (isOffer && !job.asBaseline.warning)) return null
  const { trials, warning, mayServeOtherBuild } = job.asBaseline
  const whyLocal = job.agentVersion.runOn === 'CLIENT' ? AGENT_IS_LOCAL : job.runner && SCORER_IS_LOCAL
  return (
    <>
      <Notice tone={warning ? 'warn' : 'good'}>
        {warning ?? `As a baseline this job has ${pluralize(trials, 'trial')} of each item, which is enough.`}
      </Notice>
      {whyLocal ? (
        isOffer && <RunnerCommand command={`forge top-up ${id}`} why={`You can top it up. ${whyLocal}`} />
      ) : (
        <>
          {isOffer && <Checkbox name="topUp" label="Top it up afterwards, by running its build again" />}
          {mayServeOtherBuild && (
            <Checkbox
              name="isSameBuild"
              required={!isOffer}
              label="The agent's URL serves this build now, and not one that was evaluated later"
            />
          )}
        </>
      )}
    </>
  )
}
