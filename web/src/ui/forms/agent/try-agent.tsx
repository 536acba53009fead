import { formatCount, formatDollars, formatDuration } from '@broks-forge/sdk/format'
import { Send } from 'lucide-react'
import { useRef, useState, useTransition } from 'react'
import { mutate, toApiError, type ApiError } from '../../../api/client.ts'
import { graphql, type ResultOf, type Schema } from '../../../api/graphql.ts'
import { Button } from '../../controls/button.tsx'
import { StatusLabel } from '../../display/status.tsx'
import { Code, DescriptionList, TextBlock } from '../../display/text.tsx'
import { useProject } from '../../navigation/workspace.ts'
import { ErrorNotice } from '../error-notice.tsx'
import { readFormValues, type FormValues } from '../values.ts'

const TRY = graphql(`
  mutation TryAgent($input: TryAgentInput!) {
    tryAgent(input: $input) {
      url
      calls
      request
      reply
      format
      output
      error
      httpStatus
      latencyMs
      finishReason
      toolCalls {
        name
        arguments
        result
      }
      extracted {
        name
        value
      }
      usage {
        inputTokens
        outputTokens
        costUsd
      }
    }
  }
`)

type Attempt = ResultOf<typeof TRY>['tryAgent']

function describeUsage(usage: Attempt['usage']) {
  const parts = [
    usage?.inputTokens != null && `${formatCount(usage.inputTokens)} tokens in`,
    usage?.outputTokens != null && `${formatCount(usage.outputTokens)} tokens out`,
    usage?.costUsd != null && formatDollars(usage.costUsd),
  ]
  return parts.filter(Boolean).join(', ') || null
}

const Outcome = ({
  attempt: { request, reply, output, error, httpStatus, latencyMs, toolCalls, ...rest },
}: {
  attempt: Attempt
}) => (
  <div role="status" className="flex flex-col gap-3">
    <p className="flex flex-wrap gap-x-3">
      <StatusLabel {...(error ? { tone: 'bad', word: 'No answer' } : { tone: 'good', word: 'It answered' })} />
      <span className="text-muted">{error ?? `HTTP ${httpStatus} in ${formatDuration(latencyMs ?? 0)}`}</span>
    </p>
    {output !== null && <TextBlock label="Output">{output}</TextBlock>}
    {toolCalls && toolCalls.length > 0 && (
      <TextBlock label="Tool calls" mono>
        {toolCalls
          .map((call) => `${call.name}(${call.arguments})${call.result === null ? '' : ` → ${call.result}`}`)
          .join('\n')}
      </TextBlock>
    )}
    {rest.extracted.map(({ name, value }) =>
      value === null ? (
        <p key={name} className="text-muted">
          The path of <Code>{name}</Code> found nothing in this reply, so a metric that reads it would be unscored.
        </p>
      ) : (
        <TextBlock key={name} label={`Extracted as ${name}`} mono>
          {value}
        </TextBlock>
      ),
    )}
    <DescriptionList
      rows={[
        ['Sent to', <Code key="url">{rest.url}</Code>],
        ['Read as', rest.format],
        [
          'Tool calls',
          !error && (toolCalls ? toolCalls.length === 0 && 'None' : 'Unknown: the reply does not show them'),
        ],
        ['Calls', rest.calls > 1 && `${rest.calls}. Below are the first request and the last reply.`],
        ['Usage', describeUsage(rest.usage) ?? (!error && 'Not reported')],
        ['Finish reason', rest.finishReason],
      ]}
    />
    <div className="grid gap-3 sm:grid-cols-2">
      <TextBlock label="Request" mono>
        {request}
      </TextBlock>
      {reply !== null && (
        <TextBlock label="Raw reply" mono>
          {reply}
        </TextBlock>
      )}
    </div>
  </div>
)

/** Calls the agent with the settings that the form around it holds now. */
export function TryAgent({
  agentId,
  readSettings,
}: {
  agentId: string | undefined
  readSettings(values: FormValues): Schema<'AgentVersionInput'>
}) {
  const project = useProject()
  const field = useRef<HTMLInputElement>(null)
  const [result, setResult] = useState<{ attempt: Attempt } | { problem: ApiError }>()
  const [busy, start] = useTransition()
  const send = () =>
    start(async () => {
      const { form, value } = field.current as HTMLInputElement
      try {
        const input = {
          project: project.id,
          agentId,
          version: readSettings(readFormValues(form as HTMLFormElement)),
          input: value,
        }
        setResult({ attempt: (await mutate(TRY, { input }, { quiet: true })).tryAgent })
      } catch (error) {
        setResult({ problem: toApiError(error) })
      }
    })
  return (
    <div className="flex flex-col gap-3">
      <div className="flex gap-2">
        <input
          ref={field}
          aria-label="An input to try"
          className="control"
          defaultValue="What is 2 plus 2?"
          onKeyDown={(event) => {
            if (event.key !== 'Enter') return
            event.preventDefault()
            send()
          }}
        />
        <Button icon={Send} busy={busy} onClick={send}>
          Try it
        </Button>
      </div>
      {result &&
        ('attempt' in result ? (
          <Outcome attempt={result.attempt} />
        ) : (
          <ErrorNotice problem={result.problem} retry={send} />
        ))}
    </div>
  )
}
