import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { words } from '../format.ts'
import { Columns, More, Select, TextArea, TextField } from './fields.tsx'
import { HeaderFields, readHeaders } from './header-fields.tsx'
import { TryAgent } from './try-agent.tsx'
import type { Values } from './values.ts'

export const AGENT_SETTINGS = graphql(`
  fragment AgentSettings on AgentVersion {
    url
    protocol
    body
    output
    usage
    toolCalls
    model
    parameters
    label
    environment
    gitCommit
    headers {
      name
      hint
    }
  }
`)

const ENVIRONMENTS: Schema<'Environment'>[] = ['DEVELOPMENT', 'STAGING', 'PRODUCTION']

export const readAgentFields = (values: Values): Schema<'AgentVersionInput'> => ({
  url: values.required('url'),
  headers: readHeaders(values, 'headers'),
  body: values.text('body'),
  output: values.text('output'),
  usage: values.text('usage'),
  toolCalls: values.text('toolCalls'),
  model: values.text('model'),
  parameters: values.json('parameters', 'Parameters'),
  label: values.text('label'),
  environment: values.text('environment') as Schema<'Environment'> | undefined,
  notes: values.text('notes'),
})

export function AgentFields({
  from,
  agentId,
}: {
  from?: FragmentOf<typeof AGENT_SETTINGS> | undefined
  agentId?: string | undefined
}) {
  return (
    <>
      <div className="flex flex-col gap-2">
        <TextField
          name="url"
          label="URL"
          type="url"
          required
          mono
          placeholder="http://127.0.0.1:8000/chat"
          defaultValue={from?.url}
        />
        <HeaderFields name="headers" stored={from?.headers} />
      </div>
      <More title="Request and reply">
        <TextArea
          name="body"
          label="Body"
          mono
          placeholder='{"input": "{{input}}"}'
          defaultValue={from?.body}
          hint="JSON, with {{input}}, {{column}}, {{model}} and {{parameters}} inside quotes."
        />
        <Columns>
          <TextField name="output" label="Answer path" mono placeholder="$.output" defaultValue={from?.output} />
          <TextField name="usage" label="Usage path" mono placeholder="$.usage" defaultValue={from?.usage} />
          <TextField
            name="toolCalls"
            label="Tool calls path"
            mono
            placeholder="$.tool_calls"
            defaultValue={from?.toolCalls}
          />
        </Columns>
        <Columns>
          <TextField name="model" label="Model" defaultValue={from?.model} />
          <Select
            name="environment"
            label="Environment"
            defaultValue={from?.environment}
            options={[['', 'Not set'], ...ENVIRONMENTS.map((name) => [name, words(name)] as const)]}
          />
        </Columns>
        <TextArea
          name="parameters"
          label="Parameters"
          mono
          placeholder='{"temperature": 0}'
          defaultValue={from?.parameters ? JSON.stringify(from.parameters) : undefined}
        />
      </More>
      <TryAgent agentId={agentId} readSettings={readAgentFields} />
    </>
  )
}
