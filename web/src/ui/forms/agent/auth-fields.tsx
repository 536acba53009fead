import { useState } from 'react'
import type { Schema } from '../../../api/graphql.ts'
import { FieldColumns, SecretField, Select, TextField } from '../fields.tsx'
import type { FormValues } from '../values.ts'

/** Once saved, credentials show as the secret header that they became. */
export function AuthFields({ hasHeaders }: { hasHeaders: boolean }) {
  const [kind, setKind] = useState('')
  return (
    <FieldColumns>
      <Select
        name="auth"
        label="Credentials"
        onChange={(event) => setKind(event.target.value)}
        options={[
          ['', hasHeaders ? 'Only the headers below' : 'None'],
          ['bearer', 'Bearer token'],
          ['apiKey', 'API key'],
          ['basic', 'User name and password'],
        ]}
      />
      {kind === 'bearer' && <SecretField name="auth.bearer" label="Token" required />}
      {kind === 'apiKey' && (
        <>
          <TextField name="auth.header" label="Key header" mono placeholder="X-API-Key" />
          <SecretField name="auth.apiKey" label="Key" required />
        </>
      )}
      {kind === 'basic' && (
        <>
          <TextField name="auth.username" label="User name" required autoComplete="off" />
          <SecretField name="auth.password" label="Password" />
        </>
      )}
    </FieldColumns>
  )
}

export function readAuth(values: FormValues): Schema<'AuthInput'> | undefined {
  if (!values.text('auth')) return undefined
  return {
    bearer: values.text('auth.bearer'),
    apiKey: values.text('auth.apiKey'),
    header: values.text('auth.header'),
    username: values.text('auth.username'),
    password: values.raw('auth.password') || undefined,
  }
}
