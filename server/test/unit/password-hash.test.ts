import { lookup } from 'node:dns/promises'
import { expect, test } from 'vitest'
import { hashPassword, verifyPassword } from '../../src/access/accounts/password-hash.ts'

test('a burst of sign-ins does not hold up a name look-up, and a fault does not hold up the burst', async () => {
  await expect(verifyPassword('no hash', 'secret')).rejects.toThrow(/./)
  let done = 0
  const burst = Array.from({ length: 7 }, () => hashPassword('secret').then(() => done++))
  await Promise.race(burst)
  await lookup('localhost')
  // Behind all the hashes, it would get one of the four threads only after the fourth had ended.
  expect(done).toBeLessThan(4)
  await Promise.all(burst)
})
