import type { SignIn as SignInRow, User as UserRow } from '../../generated/prisma/client.ts'
import { builder } from '../platform/builder.ts'
import { connectionOf, pageArgs } from '../platform/connections.ts'
import { Node, registerNode } from '../platform/nodes.ts'
import { mapPage, newestFirst } from '../platform/paging.ts'
import { findMe, updateUser } from './accounts.ts'
import { findSignIn, findUser } from './people-nodes.ts'
import { endSignIn } from './sign-ins.ts'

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
const SignInConnection = connectionOf(SignIn)
registerNode('sign-in', 'SignIn', findSignIn)

export const User = builder.objectRef<UserRow & { signInId: string | null }>('User').implement({
  description: "The caller's own account. Other people appear as a Member or an Actor.",
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `user:${id}` }),
    name: t.exposeString('name'),
    email: t.exposeString('email', {
      nullable: true,
      description: "Null only for the machine's owner, until the set-up link is used.",
    }),
    emailVerified: t.exposeBoolean('emailVerified'),
    isPlatformAdmin: t.exposeBoolean('isPlatformAdmin'),
    signIns: t.field({
      type: SignInConnection,
      description: 'Newest first.',
      args: pageArgs(t.arg),
      resolve(user, args, ctx) {
        const page = newestFirst(args, ctx.db.signIn, { userId: user.id, expiresAt: { gt: new Date() } })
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
  fields: (t) => ({ name: t.string() }),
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
