import { Eraser } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { reloadAppAt } from '../../api/session.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../controls/button.tsx'
import { checkConfirmation, ConfirmationField, Dialog } from './dialog.tsx'
import { ActionForm } from '../forms/form.tsx'
import type { FormValues } from '../forms/values.ts'
import { QueryBoundary } from '../layout/query-boundary.tsx'
import { toast } from './toast.tsx'

const PREVIEW = graphql('query ErasurePreview($id: ID!) { erasurePreview(id: $id) { goes stays } }')
const ERASE = graphql('mutation Erase($id: ID!) { erase(id: $id) }')

interface Props {
  id: string
  /** Such as "dataset". */
  noun: string
  /** What must be typed out. */
  word?: string
  /** Where to go afterwards, from a page that goes with it. */
  leaveTo?: string
}

const Lines = ({ title, lines }: { title: string; lines: string[] }) => (
  <div>
    <h3 className="font-medium">{title}</h3>
    <ul aria-label={title} className="mt-1 flex list-disc flex-col gap-0.5 pl-5 text-muted wrap-anywhere">
      {lines.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  </div>
)

/** There is nothing to press until the preview is on screen. */
function Confirmation({ id, noun, word = 'erase', leaveTo, close }: Props & { close(): void }) {
  async function erase(values: FormValues) {
    checkConfirmation(values, word)
    await mutate(ERASE, { id }, { quiet: leaveTo !== undefined })
    if (leaveTo) return reloadAppAt(leaveTo)
    close()
    toast('Erased.')
  }
  return (
    <QueryBoundary read={useApiQuery(PREVIEW, { id })}>
      {({ erasurePreview: { goes, stays } }) => (
        <ActionForm submit={`Erase ${noun}`} danger disposable onCancel={close} action={erase}>
          <Lines title="What goes" lines={goes} />
          <Lines title="What stays" lines={stays} />
          <ConfirmationField word={word} />
        </ActionForm>
      )}
    </QueryBoundary>
  )
}

export const EraseDialog = (props: Props) => (
  <Dialog
    wide
    title={`Erase this ${props.noun} for good?`}
    about="This cannot be undone. It goes on if you leave the page."
    trigger={
      <Button icon={Eraser} className="text-bad">
        Erase
      </Button>
    }
  >
    {(close) => <Confirmation {...props} close={close} />}
  </Dialog>
)
