import { ForgeError } from '@broks-forge/sdk/errors'
import type { User } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { defineIdLoader } from '../../platform/graphql/loaders.ts'
import { requirePerson } from '../authorize.ts'

export const loadUser = defineIdLoader((ctx, ids) => ctx.db.user.findMany({ where: { id: { in: ids } } }))

export function requireEmail({ email }: User) {
  if (email) return email
  throw new ForgeError('CONFLICT', "The machine's owner has no account yet. Open the link that `forge serve` prints.")
}

export const requireUser = (ctx: Context) => ctx.db.user.findUniqueOrThrow({ where: { id: requirePerson(ctx) } })
