import { removeAsides } from '@broks-forge/sdk/asides'
import { capitalize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { ChevronRight } from 'lucide-react'
import { use, useId, type ComponentProps, type ReactNode } from 'react'
import { FormErrorContext } from './form.tsx'
import { useRememberedInput } from './remember-input.tsx'
import { shareToPercent } from './values.ts'

interface Labelled {
  name: string
  label: string
  hint?: ReactNode
}

type ControlProps = Pick<ComponentProps<'input'>, 'id' | 'name' | 'aria-describedby' | 'aria-invalid'>

export function Field({ name, label, hint, children }: Labelled & { children(wiring: ControlProps): ReactNode }) {
  const id = useId()
  const fault = use(FormErrorContext)?.controls?.get(name)
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {children({
        id,
        name,
        'aria-invalid': fault !== undefined || undefined,
        'aria-describedby': clsx(fault && `${id}-fault`, hint && `${id}-hint`) || undefined,
      })}
      {fault && (
        <p id={`${id}-fault`} className="text-xs text-bad">
          {capitalize(removeAsides(fault))}.
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  )
}

type FieldProps<Tag extends 'input' | 'textarea' | 'select'> = Labelled &
  Omit<ComponentProps<Tag>, 'defaultValue'> & { mono?: boolean; defaultValue?: string | number | null | undefined }

export function TextField({ name, label, hint, mono, defaultValue, ...rest }: FieldProps<'input'>) {
  const typed = useRememberedInput(name)
  return (
    <Field {...{ name, label, hint }}>
      {(wiring) => (
        <input
          className={clsx('control', mono && 'font-mono text-xs')}
          defaultValue={typed ?? defaultValue ?? undefined}
          {...wiring}
          {...rest}
        />
      )}
    </Field>
  )
}

export const SecretField = (props: FieldProps<'input'>) => (
  <TextField type="password" autoComplete="new-password" mono {...props} />
)

export const NumberField = (props: FieldProps<'input'>) => <TextField type="number" min={0} step="any" {...props} />

export const PercentField = ({ share, ...props }: FieldProps<'input'> & { share: number | null | undefined }) => (
  <NumberField defaultValue={share == null ? undefined : shareToPercent(share)} {...props} />
)

export function TextArea({ name, label, hint, mono, defaultValue, ...rest }: FieldProps<'textarea'>) {
  const typed = useRememberedInput(name)
  return (
    <Field {...{ name, label, hint }}>
      {(wiring) => (
        <textarea
          rows={2}
          spellCheck={!mono}
          className={clsx('control h-auto py-1.5', mono && 'font-mono text-xs leading-5')}
          defaultValue={typed ?? defaultValue ?? undefined}
          {...wiring}
          {...rest}
        />
      )}
    </Field>
  )
}

type Option = readonly [value: string | number, text: string]

export const Options = ({ options }: { options: Option[] }) =>
  options.map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ))

type SelectProps = FieldProps<'select'> & { options: Option[] }

export const Select = ({ name, label, hint, options, defaultValue, ...rest }: SelectProps) => (
  <Field {...{ name, label, hint }}>
    {(wiring) => (
      <select className="control" defaultValue={defaultValue ?? undefined} {...wiring} {...rest}>
        <Options options={options} />
      </select>
    )}
  </Field>
)

export const Checkbox = ({ label, ...rest }: ComponentProps<'input'> & { label: string }) => (
  <label className="flex min-h-6 items-center gap-2">
    <input type="checkbox" className="size-3.5" {...rest} />
    {label}
  </label>
)

export const FieldColumns = ({ children }: { children: ReactNode }) => (
  <div className="grid grid-cols-[repeat(auto-fit,minmax(8.5rem,1fr))] gap-3">{children}</div>
)

export const Disclosure = ({ title, open, children }: { title: string; open?: boolean; children: ReactNode }) => (
  <details open={open} className="group">
    <summary className="flex w-fit list-none items-center gap-1 rounded font-medium text-muted hover:text-ink">
      <ChevronRight className="transition-transform group-open:rotate-90" />
      {title}
    </summary>
    <div className="mt-3 flex flex-col gap-4">{children}</div>
  </details>
)

export const NewPassword = ({ name = 'password', label = 'Password' }: Partial<Labelled>) => (
  <TextField
    name={name}
    label={label}
    type="password"
    autoComplete="new-password"
    required
    minLength={12}
    hint="At least 12 characters."
  />
)
