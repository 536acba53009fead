import { useRouter } from '@tanstack/react-router'
import clsx from 'clsx'
import { X } from 'lucide-react'
import { Dialog as Radix } from 'radix-ui'
import { useEffect, useRef, useState, type ComponentProps, type ReactNode } from 'react'
import { InDialogContext, useFreezePage } from '../../api/dialog-freeze.ts'
import { Button } from '../controls/button.tsx'
import { TextField } from '../forms/fields.tsx'
import { ActionForm } from '../forms/form.tsx'
import type { FormValues } from '../forms/values.ts'
import { confirmDiscard, listUnsaved } from '../navigation/unsaved-changes.ts'

interface Props {
  trigger: ReactNode
  title: string
  about?: ReactNode
  wide?: boolean
  /** Mounted only while the dialog is open, so its queries and state start afresh each time. */
  children(close: () => void): ReactNode
}

function Body({ close, children }: { close(): void; children: ReactNode }) {
  const { history } = useRouter()
  useFreezePage()
  useEffect(() => {
    // The back button closes it. The history also reports a step that the user called off, at the same address.
    const { href } = history.location
    return history.subscribe(({ action: { type }, location }) => {
      if (type !== 'PUSH' && type !== 'REPLACE' && location.href !== href) close()
    })
  }, [history, close])
  return <InDialogContext value>{children}</InDialogContext>
}

/** What a dialog does may remove the button that opened it, and the focus with it. The page then takes the focus. */
function useFocusFallback(open: boolean) {
  const wasOpened = useRef(false)
  useEffect(() => {
    wasOpened.current ||= open
  }, [open])
  useEffect(
    () => () => {
      if (!wasOpened.current) return
      setTimeout(() => {
        if (document.activeElement === document.body) document.getElementById('main')?.focus({ preventScroll: true })
      })
    },
    [],
  )
}

/** Esc and the close button ask before they discard anything. The `close` that its content is given does not. */
export function Dialog({ trigger, title, about, wide, children }: Props) {
  const [open, setOpen] = useState(false)
  useFocusFallback(open)
  const close = () => setOpen(false)
  const dismiss = async () => (await confirmDiscard(listUnsaved('dialog'))) && close()
  return (
    <Radix.Root open={open} onOpenChange={(opens) => (opens ? setOpen(true) : void dismiss())}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 flex items-start justify-center overflow-y-auto bg-scrim px-4 py-[8vh]">
          <Radix.Content
            {...(about ? {} : { 'aria-describedby': undefined })}
            // A stray click must not throw away what was typed.
            onPointerDownOutside={(event) => event.preventDefault()}
            className={clsx('popup relative w-full p-5', wide ? 'max-w-2xl' : 'max-w-md')}
          >
            <Radix.Title className="pr-8 text-[0.9375rem] font-semibold wrap-anywhere">{title}</Radix.Title>
            {about && <Radix.Description className="mt-1 text-pretty text-muted">{about}</Radix.Description>}
            <div className="mt-4">{open && <Body close={close}>{children(close)}</Body>}</div>
            <Radix.Close asChild>
              <Button look="quiet" small icon={X} aria-label="Close" className="absolute! top-4 right-4" />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  )
}

type FormDialogProps = Omit<Props, 'children'> & Omit<ComponentProps<typeof ActionForm>, 'onCancel'>

/** A dialog that holds one form, and closes once the form's action has succeeded. */
export const FormDialog = ({ trigger, title, about, wide, action, ...form }: FormDialogProps) => (
  <Dialog {...{ trigger, title, about, wide }}>
    {(close) => <ActionForm {...form} onCancel={close} action={(values) => action(values).then(close)} />}
  </Dialog>
)

export const ConfirmationField = ({ word }: { word: string }) => (
  <TextField name="confirm" label={`Type "${word}" to confirm`} required autoComplete="off" />
)

export function checkConfirmation(values: FormValues, word: string) {
  if (values.text('confirm') !== word) throw new Error(`Type "${word}" to confirm.`)
}

interface ConfirmProps extends Omit<Props, 'children' | 'trigger'> {
  verb: string
  /** By default a quiet button with the verb, for a row of a table. */
  trigger?: ReactNode
  /** For what cannot be undone and is large: this must be typed out. */
  typeToConfirm?: string
  action(): Promise<unknown>
  /** Shows what the action is about. */
  children?: ReactNode
}

export function ConfirmDialog({ verb, typeToConfirm, action, children, ...dialog }: ConfirmProps) {
  async function confirm(values: FormValues) {
    if (typeToConfirm) checkConfirmation(values, typeToConfirm)
    await action()
  }
  const rowButton = (
    <Button look="quiet" small>
      {verb}
    </Button>
  )
  return (
    <FormDialog trigger={rowButton} {...dialog} submit={verb} danger disposable action={confirm}>
      {children}
      {typeToConfirm && <ConfirmationField word={typeToConfirm} />}
    </FormDialog>
  )
}
