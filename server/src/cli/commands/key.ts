import { CREATE_KEY } from '@broks-forge/sdk/client/operations'
import type { VariablesOf } from 'gql.tada'
import { withServer } from '../connect.ts'

type KeyOptions = VariablesOf<typeof CREATE_KEY>['input'] & { expiresInDays?: number }

export const createKeyCommand = ({ expiresInDays, ...input }: KeyOptions) =>
  withServer(async ({ client }) => {
    const expiresAt = expiresInDays ? new Date(Date.now() + expiresInDays * 86_400_000).toISOString() : undefined
    const { createApiKey } = await client.query(CREATE_KEY, { input: { ...input, expiresAt } })
    console.log(createApiKey.secret)
  })
