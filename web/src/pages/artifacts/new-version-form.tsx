import { getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { ActionForm } from '../../ui/forms/form.tsx'
import { useReplacedVersion } from '../../ui/forms/replaced-version.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { toast } from '../../ui/overlays/toast.tsx'
import { EDITORS, Notes } from './editors.tsx'
import type { VersionDetail } from './version-query.ts'

export interface NewVersionProps {
  from: VersionDetail
  activeId: string
  /** The highest number so far, which tells a new version from one that already had this content. */
  newest: number
}

const Replaced = ({ activeId }: { activeId: string }) => useReplacedVersion(activeId).conflict

/** With `waits`, the version is not active until it is promoted. */
export function NewVersionForm({
  from,
  activeId,
  newest,
  waits,
  close,
}: NewVersionProps & { waits: boolean; close(): void }) {
  const [, change] = useUrlState()
  const kind = getArtifactKindKey(from.id)
  return (
    <ActionForm
      submit="Save version"
      onCancel={close}
      action={async (values) => {
        const { made } = await EDITORS[kind].addVersion(from.artifact.id, values)
        close()
        change({ tab: undefined, version: made.id, against: undefined })
        const replaced = made.replacedSecrets?.length
          ? ` The secret is replaced: ${made.replacedSecrets.join(', ')}.`
          : ''
        toast(
          made.number > newest
            ? `Saved as v${made.number}.`
            : `That is the same as v${made.number}, so no version was added.${replaced}`,
        )
      }}
    >
      {EDITORS[kind].fields(from)}
      <Notes />
      {!waits && <Replaced activeId={activeId} />}
    </ActionForm>
  )
}
