import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createCipher, formatKeyHint } from '../../src/platform/secrets/cipher.ts'

const cipherOf = (fill: number) => createCipher(Buffer.alloc(32, fill).toString('base64'))
const cipher = cipherOf(1)

test('any secret opens, and never seals the same way twice', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.string(), (secret, purpose) => {
      const sealed = cipher.seal(secret, purpose)
      expect(cipher.open(sealed, purpose)).toBe(secret)
      expect(cipher.seal(secret, purpose)).not.toEqual(sealed)
    }),
  )
})

test('a secret opens only for its purpose and its key', () => {
  const sealed = cipher.seal('token', 'a')
  expect(() => cipher.open(sealed, 'b')).toThrow(/authenticate/)
  expect(() => cipherOf(2).open(sealed, 'a')).toThrow(/another key \(`FORGE_ENCRYPTION_KEY`\)/)
})

test('a changed byte or a shortened tag does not open', () => {
  const open = (bytes: Uint8Array) => () =>
    cipher.open({ keyVersion: cipher.keyVersion, ciphertext: Buffer.from(bytes).toString('base64') }, 'a')
  const sealedBytes = (secret: string) => Buffer.from(cipher.seal(secret, 'a').ciphertext, 'base64')
  const bytes = sealedBytes('token')
  for (const at of bytes.keys())
    expect(open(bytes.map((byte, index) => (index === at ? byte ^ 1 : byte)))).toThrow(/authenticate/)
  expect(open(sealedBytes('').subarray(0, 16))).toThrow(/tag length/)
})

test('only a long secret shows its end', () => {
  expect([formatKeyHint('short-token'), formatKeyHint('a-token-of-twenty-1234')]).toEqual(['…', '…1234'])
})
