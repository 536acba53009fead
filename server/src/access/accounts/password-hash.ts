import * as z from 'zod'

/** The same password can arrive as different code points from different keyboards. */
const normalizePassword = (password: string) => password.normalize('NFKC')

export const passwordSchema = z
  .string()
  .max(1000)
  .refine((value) => [...value].length >= 12, 'must have at least 12 characters')

// Hashes share Node's four threads with every name look-up and new database connection. Two at a time leaves those room.
const hashSlots: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()]

function withHashSlot<T>(work: () => Promise<T>) {
  const turn = Promise.resolve(hashSlots.shift()).then(work)
  hashSlots.push(turn.catch(() => {}))
  return turn
}

export async function hashPassword(plain: string) {
  const { hash, argon2id } = await import('argon2')
  return withHashSlot(() => hash(normalizePassword(plain), { type: argon2id }))
}

/** Does the same work when there is no hash, so that the time taken does not tell who has an account. */
export async function verifyPassword(hash: string | null | undefined, plain: string) {
  if (!hash) return hashPassword(plain).then(() => false)
  const { verify } = await import('argon2')
  return withHashSlot(() => verify(hash, normalizePassword(plain)))
}
