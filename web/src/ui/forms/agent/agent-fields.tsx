import { useState } from 'react'
import type { FragmentOf, Schema } from '../../../api/graphql.ts'
import { humanizeName, formatJsonSetting } from '../../display/format.ts'
import { PROTOCOL_OPTIONS, type AGENT_SETTINGS } from './agent-settings.ts'
import { AuthFields, readAuth } from './auth-fields.tsx'
import { Checkbox, FieldColumns, Disclosure, Select, TextArea, TextField } from '../fields.tsx'
import { ExtractFields, readExtractFields } from './extract-fields.tsx'
import { HeaderFields, readHeaderFields } from './header-fields.tsx'
import { RememberInput } from '../remember-input.tsx'
import { ProviderSelect } from './provider-select.tsx'
import { TryAgent } from './try-agent.tsx'
import type { FormValues } from '../values.ts'

const ENVIRONMENTS: Schema<'Environment'>[] = ['DEVELOPMENT', 'STAGING', 'PRODUCTION']

type Protocol = Schema<'Protocol'>
type Settings = FragmentOf<typeof AGENT_SETTINGS>

/** An agent on this machine is often given as `localhost:8000`. For any other host, the scheme is not guessed. */
const withScheme = (url: string | undefined) =>
  url?.replace(/^(?=(localhost|127\.0\.0\.1|\[::1\])([:/]|$))/i, 'http://')

export const readAgentFields = (values: FormValues): Schema<'AgentVersionInput'> => ({
  url: withScheme(values.text('url')),
  provider: values.text('provider'),
  protocol: values.text('protocol') as Protocol,
  auth: readAuth(values),
  headers: readHeaderFields(values, 'headers'),
  body: values.text('body'),
  output: values.text('output'),
  usage: values.text('usage'),
  toolCalls: values.text('toolCalls'),
  extract: readExtractFields(values),
  session: values.text('session'),
  model: values.text('model'),
  parameters: values.jsonText('parameters', 'Parameters'),
  stream: values.flag('stream'),
  assistant: values.text('assistant'),
  a2aVersion: values.text('a2aVersion'),
  label: values.text('label'),
  environment: values.text('environment') as Schema<'Environment'> | undefined,
  notes: values.text('notes'),
  secretsFrom: values.text('secretsFrom'),
})

interface FieldsProps {
  protocol: Protocol
  from: Settings | undefined
}

/** Only what the protocol takes is on the form, because the server refuses the rest. */
function RequestFields({ protocol, from }: FieldsProps) {
  // A body or a path means something else under another protocol.
  const same = from?.protocol === protocol ? from : undefined
  const isJson = protocol === 'JSON'
  return (
    <>
      <TextArea
        name="body"
        label={isJson ? 'Body' : 'Graph input'}
        mono
        placeholder={isJson ? '{"input": "{{input}}"}' : '{"question": "{{input}}"}'}
        defaultValue={same?.body}
        hint={
          isJson
            ? 'JSON, with {{input}}, {{column}}, {{model}} and {{parameters}} inside quotes. In a conversation, {{run.session}} is its id and {{run.messages}} all that was said so far.'
            : 'Only for a graph that does not take messages.'
        }
      />
      <FieldColumns>
        <TextField name="output" label="Output path" mono placeholder="$.output" defaultValue={same?.output} />
        {isJson && (
          <>
            <TextField name="usage" label="Usage path" mono placeholder="$.usage" defaultValue={same?.usage} />
            <TextField
              name="toolCalls"
              label="Tool calls path"
              mono
              placeholder="$.tool_calls"
              defaultValue={same?.toolCalls}
            />
          </>
        )}
      </FieldColumns>
    </>
  )
}

function ProtocolField({ protocol, from }: FieldsProps) {
  switch (protocol) {
    case 'JSON':
    case 'CODE':
      return null
    case 'OPENAI_CHAT':
    case 'MODEL':
      return <TextField name="model" label="Model" defaultValue={from?.model} />
    case 'LANGGRAPH':
      return <TextField name="assistant" label="Assistant" placeholder="agent" defaultValue={from?.assistant} />
    case 'A2A':
      return (
        <Select
          name="a2aVersion"
          label="A2A version"
          defaultValue={from?.a2aVersion}
          options={[
            ['', 'Find out'],
            ['0.3', '0.3'],
            ['1.0', '1.0'],
          ]}
        />
      )
  }
}

export function AgentFields({ from, agentId }: { from?: Settings | undefined; agentId?: string | undefined }) {
  const [protocol, setProtocol] = useState(from?.protocol ?? 'JSON')
  const takesBody = protocol === 'JSON' || protocol === 'LANGGRAPH'
  return (
    <RememberInput>
      <input type="hidden" name="secretsFrom" value={from?.id ?? ''} />
      {protocol === 'MODEL' ? (
        <ProviderSelect name="provider" chosen={from?.provider?.id} />
      ) : (
        <TextField
          name="url"
          label="URL"
          inputMode="url"
          required
          mono
          placeholder={PROTOCOL_OPTIONS[protocol].example}
          defaultValue={from?.url}
          hint={`A key here, in the body or in the parameters is encrypted if it has a name such as api_key, or is written {{secret:VALUE}}.${from ? ' [secret] keeps the stored one.' : ''}`}
        />
      )}
      <FieldColumns>
        <Select
          name="protocol"
          label="Protocol"
          defaultValue={from?.protocol}
          onChange={(event) => setProtocol(event.target.value as Protocol)}
          options={Object.entries(PROTOCOL_OPTIONS).flatMap(([name, { title }]) =>
            name === 'CODE' ? [] : [[name, title] as const],
          )}
        />
        <ProtocolField key={protocol} protocol={protocol} from={from} />
      </FieldColumns>
      {protocol !== 'MODEL' && (
        <div className="flex flex-col gap-2">
          <AuthFields hasHeaders={Boolean(from?.headers.length)} />
          <HeaderFields name="headers" stored={from?.headers} />
        </div>
      )}
      <Disclosure title="Request and reply">
        <RememberInput variant={protocol}>
          {takesBody && <RequestFields key={protocol} protocol={protocol} from={from} />}
        </RememberInput>
        {protocol === 'OPENAI_CHAT' && (
          <Checkbox name="stream" label="Stream the reply" defaultChecked={from?.stream} />
        )}
        <FieldColumns>
          {takesBody && <TextField name="model" label="Model" defaultValue={from?.model} />}
          <Select
            name="environment"
            label="Environment"
            defaultValue={from?.environment}
            options={[['', 'Not set'], ...ENVIRONMENTS.map((name) => [name, humanizeName(name)] as const)]}
          />
        </FieldColumns>
        {protocol !== 'A2A' && (
          <TextArea
            name="parameters"
            label="Parameters"
            mono
            placeholder='{"temperature": 0}'
            defaultValue={from?.parameters ? formatJsonSetting(from.parameters) : undefined}
          />
        )}
      </Disclosure>
      <Disclosure title={protocol === 'JSON' ? 'Session and extracted values' : 'Extracted values'}>
        {protocol === 'JSON' && (
          <TextField
            name="session"
            label="Session path"
            mono
            placeholder="$.conversation_id"
            defaultValue={from?.session}
            hint="Only for an agent that issues its own id. It is sent back as {{run.session}} in later turns."
          />
        )}
        <ExtractFields from={from?.extract} />
      </Disclosure>
      <TryAgent agentId={agentId} readSettings={readAgentFields} />
    </RememberInput>
  )
}
