import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma, type SignIn as SignInRow, type User as UserRow } from '../../../generated/prisma/client.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { mapPage, pageNewestFirst } from '../../platform/graphql/paging.ts'
import { findMe, updateUser } from './accounts.ts'
import { findSignIn, findUser } from '../node-lookups.ts'
import { endSignIn } from '../authentication/sign-ins.ts'

const SignIn = builder.objectRef<SignInRow & { isCurrent: boolean }>('SignIn').implement({
  description: 'One browser or script that is signed in.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `sign-in:${id}` }),
    userAgent: t.exposeString('userAgent', { nullable: true }),
    address: t.exposeString('address', { description: 'The IP address that it was last refreshed from.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    lastUsedAt: t.expose('lastUsedAt', { type: 'DateTime', description: 'When it was last refreshed.' }),
    isCurrent: t.exposeBoolean('isCurrent'),
  }),
})
const SignInConnection = defineConnection(SignIn)
registerNode('sign-in', 'SignIn', findSignIn)

type Account = UserRow & { signInId: string | null }
type Person = Account | Pick<UserRow, 'id' | 'name' | 'email'>

function ownAccount(person: Person) {
  if ('signInId' in person) return person
  throw new ForgeError('FORBIDDEN', "Of another person's account, only the id, name and email can be read.")
}

export const User = builder.objectRef<Person>('User').implement({
  description: "A person. Every field but `id`, `name` and `email` is FORBIDDEN unless it is the caller's own account.",
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `user:${id}` }),
    name: t.exposeString('name'),
    email: t.exposeString('email', {
      nullable: true,
      description:
        "Null unless the caller is a fellow member, and for the machine's owner until the set-up link is used.",
    }),
    emailVerified: t.boolean({ resolve: (person) => ownAccount(person).emailVerified }),
    isPlatformAdmin: t.boolean({ resolve: (person) => ownAccount(person).isPlatformAdmin }),
    signIns: t.field({
      type: SignInConnection,
      description: 'Newest first.',
      args: pageArgs(t.arg),
      resolve(person, args, ctx) {
        const user = ownAccount(person)
        const unexpired = Prisma.sql`"userId" = ${user.id}::uuid AND "expiresAt" > ${new Date()}`
        const page = pageNewestFirst(ctx, args, 'SignIn', unexpired)
        return mapPage(page, (row) => ({ ...row, isCurrent: row.id === user.signInId }))
      },
    }),
  }),
})
registerNode('user', 'User', findUser)

builder.queryField('me', (t) =>
  t.field({
    type: User,
    nullable: true,
    description: 'Null for an API key.',
    resolve: (_root, _args, ctx) => findMe(ctx),
  }),
)

const UpdateUserInput = builder.inputType('UpdateUserInput', {
  description: 'What is left out stays as it is.',
  fields: (t) => ({
    name: t.string(),
    previousName: t.string({ description: 'The name that you read. If it has changed since, this is a CONFLICT.' }),
  }),
})

builder.mutationFields((t) => ({
  updateUser: t.field({
    type: User,
    description: "Edits the caller's own account.",
    args: { input: t.arg({ type: UpdateUserInput, required: true }) },
    resolve: (_root, { input }, ctx) => updateUser(ctx, input),
  }),
  endSignIn: t.boolean({
    description: "Ends one of the caller's sign-ins. Its access token stops working at once.",
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => endSignIn(ctx, id),
  }),
}))
