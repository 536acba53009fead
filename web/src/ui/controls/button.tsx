import clsx from 'clsx'
import { LoaderCircle, Plus, type LucideIcon } from 'lucide-react'
import { useTransition, type ComponentProps } from 'react'
import { toApiError } from '../../api/client.ts'
import { toast } from '../overlays/toast.tsx'

const LOOKS = {
  primary: 'bg-accent-fill text-on-fill enabled:hover:brightness-110',
  plain: 'border border-edge bg-raised hover:bg-hover',
  quiet: 'text-muted hover:bg-hover hover:text-ink',
  danger: 'bg-bad-fill text-on-fill enabled:hover:brightness-110',
}

export const buttonClass = (look: keyof typeof LOOKS = 'plain', small = false) =>
  clsx(
    'relative inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap focus-visible:outline-offset-2 disabled:opacity-60 aria-disabled:opacity-60',
    small ? 'h-6 px-1.5 text-xs' : 'h-8 px-2.5',
    LOOKS[look],
  )

export interface ButtonProps extends ComponentProps<'button'> {
  look?: keyof typeof LOOKS
  small?: boolean
  icon?: LucideIcon
  busy?: boolean
}

/** A busy button is not `disabled`, which would take the focus from it. */
export function Button({ look, small, icon: Icon, busy, className, children, onClick, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      className={clsx(buttonClass(look, small), className)}
      {...rest}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  )
}

/** Opens the dialog that adds to a page's list. */
export const AddButton = (props: ButtonProps) => <Button look="primary" icon={Plus} {...props} />

/** Does something at once, and says so if it fails. */
export function ActionButton({ action, done, ...rest }: ButtonProps & { action(): Promise<unknown>; done?: string }) {
  const [busy, start] = useTransition()
  const run = () =>
    action().then(
      () => void (done && toast(done)),
      (error) => toast(toApiError(error).message, 'bad'),
    )
  return <Button busy={busy} onClick={() => start(run)} {...rest} />
}
