import { withServer } from '../connect.ts'
import { CREATE_KEY } from '../operations.ts'

export const createKeyCommand = ({
  expiresInDays,
  ...input
}: {
  project: string
  role: string
  name?: string
  expiresInDays?: number
}) =>
  withServer(async ({ client }) => {
    const expiresAt = expiresInDays && new Date(Date.now() + expiresInDays * 86_400_000)
    const { createApiKey } = await client.query<{ createApiKey: { secret: string } }>(CREATE_KEY, {
      input: { ...input, expiresAt },
    })
    console.log(createApiKey.secret)
  })
