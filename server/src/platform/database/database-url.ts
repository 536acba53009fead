// Reads a PostgreSQL URL's TLS parameters as libpq does. `pg` reads the rest, and would take every mode for verify-full.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { ConnectionOptions, SecureVersion } from 'node:tls'
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'

const tlsVersion = z.enum(['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] satisfies SecureVersion[]).optional()

const parameters = z.strictObject({
  sslmode: z.enum(['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']).optional(),
  sslrootcert: z.string().optional(),
  sslcrl: z.string().optional(),
  sslcert: z.string().optional(),
  sslkey: z.string().optional(),
  sslpassword: z.string().optional(),
  sslcertmode: z.enum(['disable', 'allow']).optional(),
  sslnegotiation: z.enum(['postgres', 'direct']).default('postgres'),
  sslsni: z.enum(['1']).optional(),
  sslcompression: z.enum(['0', '1']).optional(),
  ssl_min_protocol_version: tlsVersion,
  ssl_max_protocol_version: tlsVersion,
  channel_binding: z.enum(['disable', 'prefer', 'require']).optional(),
  gssencmode: z.enum(['disable', 'prefer']).optional(),
  connect_timeout: z.coerce.number().int().default(30),
  application_name: z.string().optional(),
  schema: z.enum(['public']).optional(),
})

type Parameters = z.infer<typeof parameters>

/** One of these that is misspelt or unsupported must not be ignored, since it asks for protection. */
const isTlsParameter = (name: string) => name in parameters.shape || /^(ssl|require|uselibpqcompat)/i.test(name)

const VARIABLES = {
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  channel_binding: 'PGCHANNELBINDING',
}

const invalidUrlError = (problem: string) => badInput(`FORGE_DATABASE_URL ${problem}`)

function splitUrl(url: string, environment: NodeJS.ProcessEnv) {
  const [, base = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(url) ?? []
  const given: Record<string, string | undefined> = {}
  const others = query.split('&').filter((pair) => {
    const [[name, value] = ['', '']] = new URLSearchParams(pair.replaceAll('+', '%2B'))
    if (pair === 'ssl=true' || pair === 'sslmode=no-verify') given.sslmode = 'require'
    else if (isTlsParameter(name)) given[name] = value || undefined
    else return pair !== ''
    return false
  })
  // This asks `pg` for the reading that is always used here.
  delete given.uselibpqcompat
  for (const [name, variable] of Object.entries(VARIABLES)) given[name] ??= environment[variable] || undefined
  const { data, error } = safeValidate(parameters, given)
  if (!data) {
    const [issue] = error.issues
    throw invalidUrlError(`${issue?.path.length ? `has ${String(issue.path[0])}, which ` : ''}${issue?.message}.`)
  }
  return { given: data, connectionString: [base, others.join('&')].filter(Boolean).join('?') }
}

function refuseOtherSchema(connectionString: string) {
  const options = new URLSearchParams(connectionString.split('?')[1]).get('options') ?? ''
  const [, first] = /search[_-]path=(?:"?\$user"?,)?"?([^\s,"\\]*)/i.exec(options) ?? []
  if (first !== undefined && first.toLowerCase() !== 'public')
    throw invalidUrlError(
      'sets search_path in its options, but Forge uses the schema "public". Give it a database of its own.',
    )
}

function tlsOptions(given: Parameters, verifies: boolean, home: string): ConnectionOptions {
  function read(name: 'sslrootcert' | 'sslcrl' | 'sslcert' | 'sslkey', usual: string) {
    const file = given[name] ?? path.join(home, '.postgresql', usual)
    if (!given[name] && !fs.existsSync(file)) return undefined
    try {
      return fs.readFileSync(file, 'utf8')
    } catch (error) {
      throw invalidUrlError(`has ${name}, which cannot be read: ${errorMessage(error)}.`)
    }
  }
  const ca = given.sslrootcert === 'system' ? undefined : read('sslrootcert', 'root.crt')
  // Node would take an empty one for the public authorities.
  if (ca !== undefined && !ca.includes('CERTIFICATE-----'))
    throw invalidUrlError('has sslrootcert, which is not a PEM file.')
  const cert = given.sslcertmode === 'disable' ? undefined : read('sslcert', 'postgresql.crt')
  return {
    ca,
    crl: ca && read('sslcrl', 'root.crl'),
    cert,
    key: cert && read('sslkey', 'postgresql.key'),
    passphrase: given.sslpassword,
    minVersion: given.ssl_min_protocol_version,
    maxVersion: given.ssl_max_protocol_version,
    rejectUnauthorized: verifies || ca !== undefined,
    // Anyone can get a certificate from a public authority, so one of those must always be for the host.
    ...(ca && given.sslmode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  }
}

const TLS_ATTEMPTS: Record<string, boolean[]> = { disable: [false], allow: [false, true], prefer: [true, false] }

export function parseDatabaseUrl(url: string, environment = process.env) {
  if (/^[^/]*\/\/([^/?]*@)?[^/?@]*,[^/?@]*([/?]|$)/.test(url))
    throw invalidUrlError('names several hosts. Name the primary alone.')
  const { given, connectionString } = splitUrl(url, environment)
  refuseOtherSchema(connectionString)
  const isSystemCa = given.sslrootcert === 'system'
  const mode = given.sslmode ?? (isSystemCa ? 'verify-full' : 'prefer')
  if (isSystemCa && mode !== 'verify-full')
    throw invalidUrlError('has sslrootcert=system, which needs sslmode=verify-full.')
  if (given.sslnegotiation === 'direct' && mode in TLS_ATTEMPTS)
    throw invalidUrlError('has sslnegotiation=direct, which needs sslmode=require or stricter.')
  return {
    config: {
      connectionString,
      application_name: given.application_name,
      sslnegotiation: given.sslnegotiation,
      connectionTimeoutMillis: Math.max(0, given.connect_timeout) * 1000,
      enableChannelBinding: given.channel_binding === 'require',
    },
    namesCa: Boolean(given.sslrootcert) && !isSystemCa,
    /** Whether to use TLS, for each attempt in turn. */
    tlsAttempts: TLS_ATTEMPTS[mode] ?? [true],
    /** Reads the files afresh. */
    readTls: () => tlsOptions(given, mode.startsWith('verify'), environment.HOME ?? os.homedir()),
  }
}

export type DatabaseUrl = ReturnType<typeof parseDatabaseUrl>
