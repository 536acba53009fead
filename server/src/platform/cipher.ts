import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { ForgeError } from './errors.ts'
import { sha256 } from './fingerprint.ts'

export interface Sealed {
  keyVersion: string
  ciphertext: string
}

const IV_BYTES = 12
const TAG_BYTES = 16

/** AES-256-GCM. `purpose` is authenticated, so a secret copied to another row or origin does not open. */
export function createCipher(base64Key: string) {
  const key = Buffer.from(base64Key, 'base64')
  const keyVersion = sha256(key).slice(0, 8)
  return {
    keyVersion,
    seal(secret: string, purpose: string): Sealed {
      const iv = randomBytes(IV_BYTES)
      const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(purpose))
      const body = Buffer.concat([cipher.update(secret, 'utf8'), cipher.final()])
      return { keyVersion, ciphertext: Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64') }
    },
    open(sealed: Sealed, purpose: string) {
      if (sealed.keyVersion !== keyVersion) {
        const advice = 'Start the server with that key, or enter the secret again.'
        throw new ForgeError('CONFLICT', `A stored secret was encrypted with another FORGE_ENCRYPTION_KEY. ${advice}`)
      }
      const bytes = Buffer.from(sealed.ciphertext, 'base64')
      const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
      decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES))
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString()
    },
  }
}

export type Cipher = ReturnType<typeof createCipher>

/** All that the API shows of a secret. */
export const hintOf = (secret: string) => (secret.length >= 20 ? `…${secret.slice(-4)}` : '…')
