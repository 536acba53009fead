// Stands for `argon2` in a server that runs in the tests' process. The algorithm is the same, at a cost that each hash
// carries with it. The built program and the unit test pay the real one, which is a fifth of a second.
import { createRequire } from 'node:module'

const argon2 = createRequire(import.meta.url)('argon2')

export const { argon2id, verify } = argon2

export const hash = (password, options) =>
  argon2.hash(password, { ...options, memoryCost: 1024, timeCost: 2, parallelism: 1 })
