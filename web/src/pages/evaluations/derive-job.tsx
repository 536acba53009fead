// The two ways to make a new job out of a completed one.
import { pluralize } from '@broks-forge/sdk/format'
import { ListChecks, RefreshCw } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { sortByName, useArtifactChoices } from '../../ui/artifacts/artifact-choices.ts'
import { ActionButton, Button } from '../../ui/controls/button.tsx'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import { Checkbox, Select } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { RunnerDialog, SCORER_IS_LOCAL } from '../../ui/jobs/runner-command.tsx'
import { CommandInsteadOfSubmit, RunnerNeed } from '../../ui/jobs/start/needs-runner.tsx'
import { useOpenJob } from '../../ui/navigation/links.tsx'

const RETRY = graphql(
  'mutation RetryErrors($id: ID!, $key: String) { job: retryErrors(id: $id, idempotencyKey: $key) { id } }',
)
const RESCORE = graphql(
  'mutation Rescore($id: ID!, $profile: ID, $regrade: Boolean, $key: String) { job: rescoreEvaluation(id: $id, profileVersionId: $profile, regrade: $regrade, idempotencyKey: $key) { id } }',
)

export function RetryErrors({ id, errored, whyLocal }: { id: string; errored: number; whyLocal: string | null }) {
  const open = useOpenJob()
  const key = useIdempotencyKey()
  const label = `Retry ${pluralize(errored, 'error')}`
  if (whyLocal)
    return (
      <RunnerDialog icon={RefreshCw} command={`forge retry ${id}`} why={whyLocal}>
        {label}
      </RunnerDialog>
    )
  return (
    <ActionButton icon={RefreshCw} action={() => mutate(RETRY, { id, key }).then(({ job }) => open(job.id))}>
      {label}
    </ActionButton>
  )
}

interface RescoreProps {
  id: string
  hasCodeScorer: boolean
}

function RescoreForm({ id, hasCodeScorer, close }: RescoreProps & { close(): void }) {
  const open = useOpenJob()
  const key = useIdempotencyKey()
  // The first list stays: a later one may lack the version that was chosen, and the choice would change unnoticed.
  const { data } = useArtifactChoices('profiles', 'ACTIVE')
  const [profiles, setProfiles] = useState(data)
  const [profile, setProfile] = useState('')
  const command = `forge rescore ${id} forge.yaml`
  if (data && !profiles) setProfiles(data)
  const options = sortByName(profiles ?? []).map(
    ({ name, activeVersion }) => [activeVersion.id, `${name} v${activeVersion.number}`] as const,
  )
  return (
    <ActionForm
      submit="Re-score"
      onCancel={close}
      action={(values) =>
        mutate(RESCORE, { id, key, profile: values.text('profile'), regrade: values.flag('regrade') }).then(({ job }) =>
          open(job.id),
        )
      }
    >
      <Select
        name="profile"
        label="Profile"
        options={[['', 'The same metrics as before'], ...options]}
        onChange={(event) => setProfile(event.target.value)}
      />
      <Checkbox name="regrade" label="Ask unchanged judges and scorers again too" />
      {profile === '' && hasCodeScorer && <CommandInsteadOfSubmit command={command} why={SCORER_IS_LOCAL} />}
      <RunnerNeed versionId={profile} command={command} />
    </ActionForm>
  )
}

export const Rescore = (props: RescoreProps) => (
  <Dialog
    title="Score the outputs again"
    about="This makes a new job from the stored outputs. The agent is not called, and unchanged judges and scorers keep their grades."
    trigger={<Button icon={ListChecks}>Re-score</Button>}
  >
    {(close) => <RescoreForm {...props} close={close} />}
  </Dialog>
)
