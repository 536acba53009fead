import { atLeast, signedIn } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { maskKeys } from '../platform/stray-keys.ts'

/** Settings as the caller may read them. A stray key is shown only to those who must carry it into the next version. */
export const readable = <Settings extends object>(
  ctx: Context,
  owner: { organizationId: string },
  settings: Settings,
) => (atLeast(signedIn(ctx).roles.get(owner.organizationId), 'MEMBER') ? settings : maskKeys(settings))
