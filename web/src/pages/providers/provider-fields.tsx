import { useState } from 'react'
import {
  FieldColumns,
  Disclosure,
  NumberField,
  SecretField,
  Select,
  TextArea,
  TextField,
} from '../../ui/forms/fields.tsx'
import { HeaderFields, readHeaderFields } from '../../ui/forms/agent/header-fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { ConnectionTest } from './connection-test.tsx'
import { KeyField } from './key-field.tsx'
import { PROVIDER_TYPE_OPTIONS, type ProviderTypeKey, type SavedProvider } from './provider-types.ts'

function readPrices(values: FormValues) {
  const [input, output, cachedInput] = ['input', 'output', 'cachedInput'].map((side) => values.number(`prices.${side}`))
  if (input !== undefined && output !== undefined) return { input, output, cachedInput }
  if ((input ?? output ?? cachedInput) === undefined) return null
  throw new Error('Give both the input price and the output price, or no price.')
}

/** A blank secret keeps the stored one. Any other blank field is null, which clears it. */
export function readProvider(values: FormValues) {
  const setting = (name: string) => values.text(name) ?? null
  return {
    name: values.required('name'),
    type: values.text('type') as ProviderTypeKey,
    url: setting('url'),
    model: setting('model'),
    region: setting('region'),
    cloudProject: setting('cloudProject'),
    location: setting('location'),
    requestsPerMinute: values.number('requestsPerMinute') ?? null,
    prices: readPrices(values),
    headers: readHeaderFields(values, 'headers'),
    apiKey: values.text('apiKey'),
    accessKeyId: values.text('accessKeyId'),
    secretAccessKey: values.text('secretAccessKey'),
    sessionToken: values.text('sessionToken'),
    serviceAccount: values.text('serviceAccount'),
  }
}

const AwsFields = ({ saved }: { saved: SavedProvider | undefined }) => (
  <>
    <TextField name="region" label="Region" required mono placeholder="us-east-1" defaultValue={saved?.region} />
    <Disclosure title="Access keys, in place of an API key">
      <FieldColumns>
        <SecretField name="accessKeyId" label="Access key ID" />
        <SecretField name="secretAccessKey" label="Secret access key" />
        <SecretField name="sessionToken" label="Session token" />
      </FieldColumns>
    </Disclosure>
  </>
)

const GoogleFields = ({ saved }: { saved: SavedProvider | undefined }) => (
  <>
    <FieldColumns>
      <TextField name="cloudProject" label="Cloud project" mono defaultValue={saved?.cloudProject} />
      <TextField name="location" label="Location" mono placeholder="global" defaultValue={saved?.location} />
    </FieldColumns>
    <TextArea
      name="serviceAccount"
      label="Service account"
      mono
      autoComplete="off"
      hint="The text of its JSON key file, in place of an API key. Stored encrypted."
    />
  </>
)

export function ProviderFormFields({ saved }: { saved?: SavedProvider }) {
  const project = useProject()
  const [type, setType] = useState(saved?.type ?? 'OPENAI')
  const [model, setModel] = useState(saved?.model ?? '')
  const { url } = PROVIDER_TYPE_OPTIONS[type]
  const ownUrl = type === 'OLLAMA' ? 'http://localhost:11434' : `The address of ${PROVIDER_TYPE_OPTIONS[type].title}`
  return (
    <>
      <FieldColumns>
        <TextField name="name" label="Name" required defaultValue={saved?.name} />
        <Select
          name="type"
          label="Type"
          value={type}
          onChange={(event) => setType(event.target.value as ProviderTypeKey)}
          options={Object.entries(PROVIDER_TYPE_OPTIONS).map(([value, { title }]) => [value, title])}
        />
      </FieldColumns>
      <TextField
        name="url"
        label="Base URL"
        type="url"
        mono
        required={url !== undefined}
        hint="A whole endpoint will do too."
        placeholder={url ?? ownUrl}
        defaultValue={saved?.hasDefaultUrl ? undefined : saved?.url}
      />
      <KeyField type={type} saved={saved} />
      {type === 'AWS_BEDROCK' && <AwsFields saved={saved} />}
      {type === 'GOOGLE_VERTEX' && <GoogleFields saved={saved} />}
      <TextField
        name="model"
        label={type === 'AZURE_OPENAI' ? 'Default deployment' : 'Default model'}
        mono
        value={model}
        onChange={(event) => setModel(event.target.value)}
      />
      <Disclosure title="Prices, rate limit and headers">
        <FieldColumns>
          <NumberField name="prices.input" label="Input price" defaultValue={saved?.prices?.input} />
          <NumberField
            name="prices.cachedInput"
            label="Cached input price"

            defaultValue={saved?.prices?.cachedInput}
          />
          <NumberField name="prices.output" label="Output price" defaultValue={saved?.prices?.output} />
          <TextField
            name="requestsPerMinute"
            label="Requests a minute"
            type="number"
            min={1}
            defaultValue={saved?.requestsPerMinute}
          />
        </FieldColumns>
        <p className="-mt-3 text-xs text-muted">
          Prices are in USD per million tokens. Without them, Forge uses its table of list prices.
        </p>
        <HeaderFields name="headers" stored={saved?.headerNames.map((name) => ({ name })) ?? []} />
      </Disclosure>
      <ConnectionTest
        subject={(values) => ({ id: saved?.id, project: project.id, input: values && readProvider(values) })}
        choose={setModel}
      />
    </>
  )
}
