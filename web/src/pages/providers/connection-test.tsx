import { formatDuration, pluralize } from '@broks-forge/sdk/format'
import { List, PlugZap } from 'lucide-react'
import { useRef, useState } from 'react'
import { mutate, toApiError, type ApiError } from '../../api/client.ts'
import { graphql, type ResultOf, type VariablesOf } from '../../api/graphql.ts'
import { useEventListener } from '../../api/use-event-listener.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ErrorNotice } from '../../ui/forms/error-notice.tsx'
import { readFormValues, type FormValues } from '../../ui/forms/values.ts'
import { StatusLabel, type StatusDisplay } from '../../ui/display/status.tsx'
import { Code } from '../../ui/display/text.tsx'

const TEST = graphql(`
  mutation TestProvider($id: ID, $project: ID, $input: ProviderInput) {
    testProvider(id: $id, project: $project, input: $input) {
      ok
      keyCheck
      probed
      httpStatus
      latencyMs
      error
    }
  }
`)

const LIST = graphql(`
  mutation ListProviderModels($id: ID, $project: ID, $input: ProviderInput) {
    listProviderModels(id: $id, project: $project, input: $input)
  }
`)

type Subject = VariablesOf<typeof TEST>
type Probe = ResultOf<typeof TEST>['testProvider']

const KEY_CHECKS: Record<Probe['keyCheck'], StatusDisplay & { meaning: string }> = {
  ACCEPTED: { tone: 'good', word: 'Connected', meaning: 'It accepts the key.' },
  NO_KEY: { tone: 'good', word: 'Connected', meaning: 'No key was sent. A call of a model may still need one.' },
  UNCHECKED: {
    tone: 'warn',
    word: 'Reached, key not checked',
    meaning:
      'It did not refuse the same request without the key, so a wrong key would show only when a model is called.',
  },
}

const ProbeResult = ({ ok, keyCheck, probed, httpStatus, latencyMs, error }: Probe) => (
  <div className="card flex flex-col gap-1.5 p-3">
    <p className="flex flex-wrap items-center gap-x-3">
      {ok ? <StatusLabel {...KEY_CHECKS[keyCheck]} /> : <StatusLabel tone="bad" word="Not connected" />}
      {httpStatus !== null && latencyMs !== null && (
        <span className="text-muted tabular-nums">
          HTTP {httpStatus} in {formatDuration(latencyMs)}
        </span>
      )}
    </p>
    <p className="wrap-anywhere">
      <Code>{probed}</Code>
    </p>
    <p className={ok ? 'text-muted' : 'wrap-anywhere'}>
      {error ?? `${KEY_CHECKS[keyCheck].meaning} No tokens were spent.`}
    </p>
  </div>
)

function Models({ models, choose }: { models: string[]; choose: ((model: string) => void) | undefined }) {
  const [wanted, setWanted] = useState('')
  const shown = models.filter((model) => model.toLowerCase().includes(wanted.trim().toLowerCase()))
  return (
    <div className="card flex flex-col gap-2 p-3">
      <div className="flex flex-wrap items-center justify-between gap-x-3 gap-y-1">
        <p className="font-medium">
          {pluralize(shown.length, 'model')}
          {choose && shown.length > 0 && <span className="font-normal text-muted">. Choose one as the default.</span>}
        </p>
        <input
          type="search"
          aria-label="Filter models"
          placeholder="Filter"
          className="control w-44"
          onChange={(event) => setWanted(event.target.value)}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      </div>
      <ul aria-label="Models" tabIndex={0} className="max-h-48 overflow-y-auto font-mono text-xs">
        {shown.map((model) => (
          <li key={model}>
            {choose ? (
              <button
                type="button"
                className="h-6 w-full truncate rounded px-1.5 text-left hover:bg-hover"
                onClick={() => choose(model)}
              >
                {model}
              </button>
            ) : (
              <span className="block truncate leading-6">{model}</span>
            )}
          </li>
        ))}
      </ul>
    </div>
  )
}

type Question = 'test' | 'list'
type Outcome = { probe?: Probe; models?: string[]; problem?: ApiError; question?: Question }

/** What an answer depends on: all of the form but the provider's name, prices and rate limit. Only Vertex is tested with its model. */
function readSettings(form: HTMLFormElement | null | undefined, question: Question) {
  const data = new FormData(form ?? undefined)
  const usesModel = question === 'test' && data.get('type') === 'GOOGLE_VERTEX'
  return JSON.stringify(
    [...data].filter(([name]) => (name === 'model' ? usesModel : !/^(name|requestsPerMinute|prices\..*)$/.test(name))),
  )
}

interface Props {
  /** Given what the form around it holds, if there is one. */
  subject(values: FormValues | undefined): Subject
  choose?(model: string): void
}

/** Tests a provider, or lists its models. */
export function ConnectionTest({ subject, choose }: Props) {
  const box = useRef<HTMLDivElement>(null)
  const [busy, setBusy] = useState<Question>()
  const [outcome, setOutcome] = useState<Outcome>({})
  const asked = useRef<{ question: Question; settings: string }>(undefined)
  function forgetIfEdited() {
    const last = asked.current
    if (!last || last.settings === readSettings(box.current?.closest('form'), last.question)) return
    asked.current = undefined
    setOutcome({})
  }
  // Afterwards, since a click may add or remove a field.
  useEventListener(document, 'input', () => setTimeout(forgetIfEdited))
  useEventListener(document, 'click', () => setTimeout(forgetIfEdited))
  async function ask(question: Question) {
    const form = box.current?.closest('form')
    if (form && !form.reportValidity()) return
    setBusy(question)
    setOutcome({})
    asked.current = { question, settings: readSettings(form, question) }
    const show = (answer: Outcome) => asked.current && setOutcome(answer)
    try {
      const variables = subject(form ? readFormValues(form) : undefined)
      if (question === 'test') show({ probe: (await mutate(TEST, variables, { quiet: true })).testProvider })
      else show({ models: (await mutate(LIST, variables, { quiet: true })).listProviderModels })
    } catch (error) {
      show({ problem: toApiError(error), question })
    }
    setBusy(undefined)
  }
  const { probe, models, problem, question = 'test' } = outcome
  return (
    <div ref={box} className="flex flex-col gap-2">
      <div className="flex flex-wrap gap-2">
        <Button icon={PlugZap} busy={busy === 'test'} disabled={busy !== undefined} onClick={() => void ask('test')}>
          Test connection
        </Button>
        <Button icon={List} busy={busy === 'list'} disabled={busy !== undefined} onClick={() => void ask('list')}>
          List models
        </Button>
      </div>
      <div role="status" className="empty:hidden">
        {probe && <ProbeResult {...probe} />}
        {models && <Models models={models} choose={choose} />}
      </div>
      {problem && <ErrorNotice problem={problem} retry={() => void ask(question)} />}
    </div>
  )
}
