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
import { Select } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { useOpenJob } from '../../ui/navigation/links.tsx'

const RETRY = graphql(
  'mutation RetryErrors($id: ID!, $key: String) { job: retryErrors(id: $id, idempotencyKey: $key) { id } }',
)
const RESCORE = graphql(
  'mutation Rescore($id: ID!, $profile: ID, $key: String) { job: rescoreEvaluation(id: $id, profileVersionId: $profile, idempotencyKey: $key) { id } }',
)

export function RetryErrors({ id, errored }: { id: string; errored: number }) {
  const open = useOpenJob()
  const key = useIdempotencyKey()
  return (
    <ActionButton icon={RefreshCw} action={() => mutate(RETRY, { id, key }).then(({ job }) => open(job.id))}>
      Retry {pluralize(errored, 'error')}
    </ActionButton>
  )
}

function RescoreForm({ id, close }: { id: string; close(): void }) {
  const open = useOpenJob()
  const key = useIdempotencyKey()
  // The first list stays: a later one may lack the version that was chosen, and the choice would change unnoticed.
  const { data } = useArtifactChoices('profiles', 'ACTIVE')
  const [profiles, setProfiles] = useState(data)
  if (data && !profiles) setProfiles(data)
  const options = sortByName(profiles ?? []).map(
    ({ name, activeVersion }) => [activeVersion.id, `${name} v${activeVersion.number}`] as const,
  )
  return (
    <ActionForm
      submit="Re-score"
      onCancel={close}
      action={(values) => mutate(RESCORE, { id, key, profile: values.text('profile') }).then(({ job }) => open(job.id))}
    >
      <Select name="profile" label="Profile" options={[['', 'The same metrics as before'], ...options]} />
    </ActionForm>
  )
}

export const Rescore = ({ id }: { id: string }) => (
  <Dialog
    title="Score the outputs again"
    about="This makes a new job from the stored outputs. The agent is not called; judges are."
    trigger={<Button icon={ListChecks}>Re-score</Button>}
  >
    {(close) => <RescoreForm id={id} close={close} />}
  </Dialog>
)
