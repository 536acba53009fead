import { Sparkles } from 'lucide-react'
import type { ReactNode } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { ActionButton } from '../../ui/controls/button.tsx'
import { AgentFields, readAgentFields } from '../../ui/forms/agent/agent-fields.tsx'
import { DatasetFields, suggestDatasetName, readDatasetFields } from '../../ui/forms/dataset/dataset-fields.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { JobFields, readJobFields } from '../../ui/forms/evaluation/job-fields.tsx'
import { MetricFields, readMetricFields } from '../../ui/forms/evaluation/metric-fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useOpenJob } from '../../ui/navigation/links.tsx'
import { PageLayout } from '../../ui/layout/page.tsx'
import { Code } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'

const EVALUATE = graphql('mutation Evaluate($input: EvaluateInput!) { evaluate(input: $input) { id } }')

const DEMO = graphql('mutation CreateDemo($project: ID!) { createDemo(project: $project) { id } }')

interface StepProps {
  number: number
  title: string
  about: ReactNode
  children: ReactNode
}

const Step = ({ number, title, about, children }: StepProps) => (
  <section className="card grid gap-x-8 gap-y-4 p-5 lg:grid-cols-[14rem_minmax(0,1fr)]">
    <div>
      <h2 className="flex items-center gap-2 text-sm font-semibold">
        <span className="grid size-5 place-items-center rounded-full bg-accent-soft text-xs text-accent">{number}</span>
        {title}
      </h2>
      <p className="mt-2 text-muted wrap-anywhere">{about}</p>
    </div>
    <div className="flex flex-col gap-4">{children}</div>
  </section>
)

/** From an empty project to a first result, on one page. Nothing is stored until the job starts. */
export function FirstRun({ offerDemo, onDemo }: { offerDemo: boolean; onDemo(): void }) {
  const project = useProject()
  const openJob = useOpenJob()
  const idempotencyKey = useIdempotencyKey()
  async function run(values: FormValues) {
    const name = suggestDatasetName(values.file('file'))
    const metrics = readMetricFields(values)
    const input = {
      project: project.id,
      agent: { name: values.required('name'), version: readAgentFields(values) },
      dataset: { name, version: await readDatasetFields(values) },
      profile: metrics.length > 0 ? { name, version: { metrics } } : undefined,
      ...readJobFields(values),
      idempotencyKey,
    }
    const { id } = (await mutate(EVALUATE, { input }, { quiet: true })).evaluate
    await openJob(id)
  }
  return (
    <PageLayout
      narrow
      title="Get a first result"
      about={`${project.name} has no evaluation yet. Point Forge at an agent and a file of items.`}
      actions={
        offerDemo && (
          <ActionButton
            icon={Sparkles}
            action={() => mutate(DEMO, { project: project.id }).then(onDemo)}
            done="The demo is loaded. Every result in it was really run."
          >
            Load the demo instead
          </ActionButton>
        )
      }
    >
      <ActionForm submit="Run evaluation" action={run} full>
        <Step
          number={1}
          title="Your agent"
          about={
            <>
              Forge posts each input to its URL. To try Forge's own example, use{' '}
              <Code>http://calculator.forge.example</Code>
            </>
          }
        >
          <TextField name="name" label="Name" required defaultValue="My agent" />
          <AgentFields />
        </Step>
        <Step number={2} title="Your dataset" about="One row for each item: an input, and the value that you expect.">
          <DatasetFields />
        </Step>
        <Step
          number={3}
          title="What counts as right"
          about="A run passes when every metric does. With no metric, the output must match the expected value exactly."
        >
          <MetricFields from={[]} />
          <JobFields />
        </Step>
      </ActionForm>
    </PageLayout>
  )
}
