// Importing a module's GraphQL file adds its types and fields to the builder.
import '../access/accounts.graphql.ts'
import '../access/actors.graphql.ts'
import '../access/api-keys.graphql.ts'
import '../access/audit.graphql.ts'
import '../access/invitations.graphql.ts'
import '../access/members.graphql.ts'
import '../access/passwords.graphql.ts'
import '../agents/try-agent.graphql.ts'
import '../datasets/items.graphql.ts'
import '../evaluations/actions.graphql.ts'
import '../evaluations/runs.graphql.ts'
import '../gallery/demo.graphql.ts'
import { builder } from '../platform/builder.ts'

export const schema = builder.toSchema()
