import { Bot, Play } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { useArtifactChoices } from '../../ui/artifacts/artifact-choices.ts'
import { Button, buttonClass, type ButtonProps } from '../../ui/controls/button.tsx'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import { TextBlock } from '../../ui/display/text.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { JobFields, readJobFields } from '../../ui/forms/evaluation/job-fields.tsx'
import { ProviderSelect } from '../../ui/forms/agent/provider-select.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { VersionPicker } from '../../ui/artifacts/version-picker.tsx'
import { ProjectLink, useOpenJob } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../ui/layout/page.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import type { GalleryTemplateData } from './template.ts'

const START = graphql('mutation StartTemplate($input: StartTemplateInput!) { startTemplate(input: $input) { id } }')

const NoAgent = () => (
  <EmptyState
    icon={Bot}
    title="There is no agent to run it on"
    action={
      <ProjectLink page="$kind" kind="agents" className={buttonClass('primary')}>
        Go to agents
      </ProjectLink>
    }
  >
    Add an endpoint or a model as an agent, then come back.
  </EmptyState>
)

const Graders = ({ template }: { template: GalleryTemplateData }) => (
  <>
    {template.needsJudge && (
      <div className="grid grid-cols-2 gap-3">
        <ProviderSelect name="judge" label="Judge" />
        <TextField name="judgeModel" label="Judge model" placeholder="The provider's default" />
      </div>
    )}
    {template.needsEmbedder && (
      <div className="grid grid-cols-2 gap-3">
        <ProviderSelect name="embedder" label="Embeddings" embeds />
        <TextField name="embedderModel" label="Embedding model" required />
      </div>
    )}
  </>
)

function RunForm({ template, close }: { template: GalleryTemplateData; close(): void }) {
  const openJob = useOpenJob()
  const idempotencyKey = useIdempotencyKey()
  async function start(values: FormValues) {
    const input = {
      template: template.key,
      agentVersionId: values.required('agent'),
      judge: values.text('judge'),
      judgeModel: values.text('judgeModel'),
      embedder: values.text('embedder'),
      embedderModel: values.text('embedderModel'),
      ...readJobFields(values),
      idempotencyKey,
    }
    const { id } = (await mutate(START, { input })).startTemplate
    close()
    await openJob(id)
  }
  return (
    <QueryBoundary read={useArtifactChoices('agents', 'ACTIVE')}>
      {(agents) =>
        agents.length > 0 ? (
          <ActionForm submit="Run" action={start} onCancel={close}>
            <VersionPicker name="agent" label="Agent" artifacts={agents} initial={undefined} pickFirst />
            {template.requires && <TextBlock label="This template needs">{template.requires}</TextBlock>}
            <Graders template={template} />
            <JobFields defaultFloor={template.minPassRate} defaultTrials={1} />
          </ActionForm>
        ) : (
          <NoAgent />
        )
      }
    </QueryBoundary>
  )
}

export function RunTemplate({ template, ...button }: ButtonProps & { template: GalleryTemplateData }) {
  if (!useProject().canEdit) return null
  return (
    <Dialog
      wide
      title={`Run the ${template.title} template`}
      about="Its prompt, dataset and profile are copied into this project, unless they are here already."
      trigger={
        <Button icon={Play} aria-label={`Run ${template.title}`} {...button}>
          Run
        </Button>
      }
    >
      {(close) => <RunForm template={template} close={close} />}
    </Dialog>
  )
}
