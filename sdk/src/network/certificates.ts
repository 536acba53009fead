// What to do about a certificate that was refused. It imports little, because the CLI loads it for every command.
import { systemErrorCode } from '../errors.ts'

/** OpenSSL's codes for a chain that leads to no trusted authority. */
const UNTRUSTED =
  /^(DEPTH_ZERO_SELF_SIGNED_CERT|SELF_SIGNED_CERT_IN_CHAIN|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT(_LOCALLY)?|CERT_UNTRUSTED|CERT_SIGNATURE_FAILURE)$/

export const trustAdvice = (where: string) => `set NODE_EXTRA_CA_CERTS to its PEM file ${where}`

export const TRUST_ON_SERVER = trustAdvice('for every Forge server and worker, and restart them')

/** What is wrong with a host's certificate and how to fix it, worded to follow the host's name. Null for any other error. */
export function describeCertificateError(error: unknown, howToTrust = TRUST_ON_SERVER) {
  const code = systemErrorCode(error) ?? ''
  if (UNTRUSTED.test(code))
    return `has a certificate that Forge does not trust (${code}). If it is from a private CA, ${howToTrust}.`
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return `has a certificate for another name (${code}). Use that name in the URL, or add this one to the certificate.`
  if (/^CERT_(HAS_EXPIRED|NOT_YET_VALID|REVOKED)$/.test(code))
    return `has a certificate that is not valid now (${code}). Renew it, or correct the clock where Forge runs.`
  return null
}
