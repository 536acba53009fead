import { graphql } from '@broks-forge/sdk/client/graphql'

export { graphql }
export type { FragmentOf, ResultOf, VariablesOf } from 'gql.tada'

/** An enum or input type of the schema, by its name. */
export type Schema<Name extends Parameters<typeof graphql.scalar>[0]> = ReturnType<typeof graphql.scalar<Name>>
