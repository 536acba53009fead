import { count, dollars, duration } from '@broks-forge/sdk/format'
import { Send } from 'lucide-react'
import { useRef, useState, useTransition } from 'react'
import { mutate, problemOf, type Problem } from '../../api/client.ts'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { Button } from '../button.tsx'
import { StateLabel } from '../state.tsx'
import { Code, Facts, TextBlock } from '../text.tsx'
import { useProject } from '../workspace.ts'
import { ProblemNotice } from './problem.tsx'
import { valuesOf, type Values } from './values.ts'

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
    usage?.inputTokens != null && `${count(usage.inputTokens)} tokens in`,
    usage?.outputTokens != null && `${count(usage.outputTokens)} tokens out`,
    usage?.costUsd != null && dollars(usage.costUsd),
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
      <StateLabel {...(error ? { tone: 'bad', word: 'No answer' } : { tone: 'good', word: 'It answered' })} />
      <span className="text-muted">{error ?? `HTTP ${httpStatus} in ${duration(latencyMs ?? 0)}`}</span>
    </p>
    {output !== null && <TextBlock label="Output">{output}</TextBlock>}
    {toolCalls && toolCalls.length > 0 && (
      <TextBlock label="Tool calls" mono>
        {toolCalls.map((call) => `${call.name}(${call.arguments})`).join('\n')}
      </TextBlock>
    )}
    <Facts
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
  readSettings(values: Values): Schema<'AgentVersionInput'>
}) {
  const project = useProject()
  const field = useRef<HTMLInputElement>(null)
  const [result, setResult] = useState<{ attempt: Attempt } | { problem: Problem }>()
  const [busy, start] = useTransition()
  const send = () =>
    start(async () => {
      const { form, value } = field.current as HTMLInputElement
      try {
        const input = {
          project: project.id,
          agentId,
          version: readSettings(valuesOf(form as HTMLFormElement)),
          input: value,
        }
        setResult({ attempt: (await mutate(TRY, { input }, { quiet: true })).tryAgent })
      } catch (error) {
        setResult({ problem: problemOf(error) })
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
          <ProblemNotice problem={result.problem} retry={send} />
        ))}
    </div>
  )
}
