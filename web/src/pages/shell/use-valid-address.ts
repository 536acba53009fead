// An address may be old, cut short or mistyped. What the server refuses of it is left out, so that the page still opens.
import { readError } from '../../api/client.ts'
import { refusalEvents, type Refusal } from '../../api/refusals.ts'
import { useEventListener } from '../../api/use-event-listener.ts'
import { useUrlState, type UrlState } from '../../ui/navigation/url-state.ts'
import { toast } from '../../ui/overlays/toast.tsx'

type Variable = [name: string, value: string]

const flatten = (value: unknown, name = ''): Variable[] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => flatten(inner, Array.isArray(value) ? name : key))
    : [[name, String(value)]]

function findRefusedKeys(address: UrlState, { error, variables }: Refusal) {
  const { code, message, fields = [] } = readError(error)
  if (code !== 'BAD_INPUT' && code !== 'NOT_FOUND' && !message.startsWith('Variable "$')) return []
  const sent = flatten(variables)
  const findKeys = (among: Variable[]) =>
    Object.entries(address).flatMap(([key, value]) =>
      among.some((each) => each[0] === key || each[1] === value) ? key : [],
    )
  const isNamed = ([name, value]: Variable) =>
    message.includes(JSON.stringify(value)) ||
    fields.some(({ path }) => name.toLowerCase().endsWith(path.toLowerCase()))
  const named = findKeys(sent.filter(isNamed))
  if (code === 'NOT_FOUND') return named
  // Why two jobs cannot be compared is worth reading.
  return (named.length > 0 ? named : findKeys(sent)).filter((key) => key !== 'against')
}

export function useValidAddress() {
  const [address, change] = useUrlState()
  useEventListener(refusalEvents, 'query', ({ detail }: CustomEvent<Refusal>) => {
    const keys = findRefusedKeys(address, detail)
    // What is being typed stays, and the page says what is wrong with it.
    if (keys.length === 0 || document.activeElement?.matches('input[type=search], input[type=date]')) return
    change(Object.fromEntries(keys.map((key) => [key, undefined])), { replace: true })
    toast('Part of this link is out of date or mistyped, so the page is shown without it.', 'bad')
  })
}
