import { mutate, toApiError } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { reloadAppAt } from '../../api/session.ts'
import { toast } from '../../ui/overlays/toast.tsx'

const SIGN_OUT = graphql('mutation SignOut { signOut }')

export const signOut = () =>
  mutate(SIGN_OUT, {}, { quiet: true }).then(
    () => reloadAppAt('/sign-in'),
    (error) => toast(toApiError(error).message, 'bad'),
  )
