import { Eraser } from 'lucide-react'
import { mutate } from '../api/client.ts'
import { graphql } from '../api/graphql.ts'
import { restartAt } from '../api/session.ts'
import { useRead } from '../api/use-read.ts'
import { Button } from './button.tsx'
import { checkConfirmation, ConfirmationField, Dialog } from './dialog.tsx'
import { Form } from './forms/form.tsx'
import type { Values } from './forms/values.ts'
import { Loaded } from './loaded.tsx'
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
  async function erase(values: Values) {
    checkConfirmation(values, word)
    await mutate(ERASE, { id }, { quiet: leaveTo !== undefined })
    if (leaveTo) return restartAt(leaveTo)
    close()
    toast('Erased.')
  }
  return (
    <Loaded read={useRead(PREVIEW, { id })}>
      {({ erasurePreview: { goes, stays } }) => (
        <Form submit={`Erase ${noun}`} danger disposable onCancel={close} action={erase}>
          <Lines title="What goes" lines={goes} />
          <Lines title="What stays" lines={stays} />
          <ConfirmationField word={word} />
        </Form>
      )}
    </Loaded>
  )
}

export const Erase = (props: Props) => (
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
