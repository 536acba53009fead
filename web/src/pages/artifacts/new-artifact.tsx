import { useNavigate } from '@tanstack/react-router'
import { Plus } from 'lucide-react'
import { Button } from '../../ui/controls/button.tsx'
import { FormDialog } from '../../ui/overlays/dialog.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { EDITORS, Notes } from './editors.tsx'

export function NewArtifact({ kind }: { kind: ArtifactKindKey }) {
  const project = useProject()
  const navigate = useNavigate()
  const title = `New ${ARTIFACT_KIND_INFO[kind].noun}`
  return (
    <FormDialog
      wide
      title={title}
      trigger={
        <Button look="primary" icon={Plus}>
          {title}
        </Button>
      }
      submit="Create"
      action={async (values) => {
        const { made } = await EDITORS[kind].create({ project: project.id, name: values.required('name') }, values)
        await navigate({ to: '/p/$org/$project/$kind/$id', params: { ...project.params, kind, id: made.id } })
      }}
    >
      <TextField name="name" label="Name" required maxLength={100} />
      {EDITORS[kind].fields()}
      <Notes />
    </FormDialog>
  )
}
