import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { ForgeError } from '@broks-forge/sdk/errors'
import type { Db } from '../database/database.ts'
import { sha256 } from '../fingerprint.ts'

export interface Encrypted {
  keyVersion: string
  ciphertext: string
}

const IV_BYTES = 12
const TAG_BYTES = 16

const decode = (base64Key: string) => Buffer.from(base64Key, 'base64')
const computeKeyVersion = (key: Buffer) => sha256(key).slice(0, 8)

/**
 * AES-256-GCM. `purpose` is authenticated, so a secret copied to another row or origin does not decrypt. The previous
 * keys only decrypt, which lets a server work while its key is being rotated.
 */
export function createCipher(base64Key: string, previousKeys: string[] = []) {
  const key = decode(base64Key)
  const keyVersion = computeKeyVersion(key)
  const ring = new Map([key, ...previousKeys.map(decode)].map((each) => [computeKeyVersion(each), each]))
  return {
    keyVersion,
    canOpen: (sealed: Encrypted) => ring.has(sealed.keyVersion),
    seal(secret: string, purpose: string): Encrypted {
      const iv = randomBytes(IV_BYTES)
      const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(purpose))
      const body = Buffer.concat([cipher.update(secret, 'utf8'), cipher.final()])
      return { keyVersion, ciphertext: Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64') }
    },
    open(sealed: Encrypted, purpose: string) {
      const itsKey = ring.get(sealed.keyVersion)
      if (!itsKey) {
        const advice = 'Start the server with that key, or enter the secret again.'
        throw new ForgeError(
          'CONFLICT',
          `A stored secret was encrypted with another key (\`FORGE_ENCRYPTION_KEY\`). ${advice}`,
        )
      }
      const bytes = Buffer.from(sealed.ciphertext, 'base64')
      const iv = bytes.subarray(0, IV_BYTES)
      const decipher = createDecipheriv('aes-256-gcm', itsKey, iv, { authTagLength: TAG_BYTES })
      decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES))
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString()
    },
  }
}

export type Cipher = ReturnType<typeof createCipher>

/** All that the API shows of an API key or a provider's key. */
export const formatKeyHint = (secret: string) => (secret.length >= 20 ? `…${secret.slice(-4)}` : '…')

/** Encrypts again what an earlier key encrypted, with every copy of it in `tables`. A value that was replaced meanwhile stays. */
export async function reencrypt<Row extends Encrypted>(
  db: Db,
  cipher: Cipher,
  tables: string[],
  stale: Row[],
  purposeOf: (row: Row) => string,
) {
  const readable = stale.filter(cipher.canOpen)
  const before = readable.map(({ ciphertext }) => ciphertext)
  const after = readable.map((row) => cipher.seal(cipher.open(row, purposeOf(row)), purposeOf(row)).ciphertext)
  for (const table of tables) {
    await db.$executeRawUnsafe(
      `UPDATE "${table}" SET "keyVersion" = $1, ciphertext = fresh.after
       FROM unnest($2::text[], $3::text[]) AS fresh(before, after) WHERE ciphertext = fresh.before`,
      cipher.keyVersion,
      before,
      after,
    )
  }
  return { resealed: readable.length, unreadable: stale.length - readable.length }
}
