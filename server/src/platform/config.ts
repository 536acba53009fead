import path from 'node:path'
import { badInput } from '@broks-forge/sdk/errors'
import { parseIpRange } from '@broks-forge/sdk/network/ip-range'
import { parseProxyException, parseProxyUrl } from '@broks-forge/sdk/network/proxy-rules'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import envPaths from 'env-paths'
import * as z from 'zod'
import { parseAllowedTarget } from './network/address-rules.ts'
import { thresholdsSetting } from './thresholds.ts'

export const base64Key = z
  .string()
  .trim()
  .refine(
    (value) => /^[\w+/-]{43}=?$/.test(value),
    'must be 32 bytes in Base64; make one with `openssl rand -base64 32`',
  )

const urlSchema = (scheme: RegExp, example: string) =>
  z.string().refine((value) => scheme.test(value), `must be a URL such as ${example}`)

const splitList = (list: string) =>
  list
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean)

const listSchema = <T>(parse: (entry: string) => T | null, complaint: string) =>
  z
    .string()
    .transform((list, context) =>
      splitList(list).flatMap((entry) => {
        const parsed = parse(entry)
        if (parsed) return [parsed]
        context.addIssue(`has "${entry}", which is ${complaint}`)
        return []
      }),
    )
    .default([])

function parseOrigin(entry: string) {
  const target = parseAllowedTarget(entry)
  return target && 'origin' in target ? target.origin : null
}

const address = z
  .string()
  .refine(
    (value) => /^[^/@]+:\d+$/.test(value) && URL.canParse(`tcp://${value}`),
    'must be a host and a port, such as 127.0.0.1:4001',
  )
  .transform((value) => {
    const { hostname, port } = new URL(`tcp://${value}`)
    return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) }
  })

const proxyUrl = z
  .string()
  .trim()
  .transform(parseProxyUrl)
  .refine(
    Boolean,
    'must be a URL such as http://proxy:3128 or https://user:password@proxy:3128, with "/", "?" and "#" in a password escaped',
  )

const settingsSchema = z.object({
  FORGE_DATA_DIR: z.string().optional(),
  FORGE_URL: httpUrl.optional(),
  FORGE_API_KEY: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'has a character that no API key has')
    .optional(),
  FORGE_PUBLIC_URL: httpUrl.optional(),
  FORGE_DATABASE_URL: urlSchema(/^postgres(ql)?:\/\//, 'postgresql://user:password@host/forge').optional(),
  FORGE_DATABASE_PASSWORD: z.string().optional(),
  FORGE_REDIS_URL: urlSchema(/^rediss?:\/\//, 'redis://host:6379').optional(),
  FORGE_JWT_SECRET: base64Key.optional(),
  FORGE_ENCRYPTION_KEY: base64Key.optional(),
  FORGE_PREVIOUS_ENCRYPTION_KEYS: z.string().transform(splitList).pipe(z.array(base64Key)).default([]),
  FORGE_ALLOW_TARGETS: listSchema(
    parseAllowedTarget,
    'neither an origin (http://10.0.0.5:8000) nor a range (10.0.0.0/8)',
  ),
  FORGE_PROXY_URL: proxyUrl.optional(),
  FORGE_NO_PROXY: listSchema(parseProxyException, 'neither a host (example.com, agent:8000) nor a range (10.0.0.0/8)'),
  FORGE_TRUSTED_PROXIES: listSchema(parseIpRange, 'neither an address (10.0.0.5) nor a range (10.0.0.0/8)'),
  FORGE_CORS_ORIGINS: listSchema(parseOrigin, 'not an origin (https://tools.example.com)'),
  FORGE_OPEN_SIGN_UP: z.enum(['true', 'false', '1', '0']).optional(),
  FORGE_SMTP_URL: urlSchema(/^smtps?:\/\/./, 'smtps://user:password@host:465').optional(),
  FORGE_MAIL_FROM: z.string().includes('@', 'must be an e-mail address, such as forge@example.com').optional(),
  FORGE_OTLP_ENDPOINT: httpUrl.optional(),
  FORGE_WORKER_HEALTH_ADDRESS: address.optional(),
  FORGE_TEMPORARY_ADDRESS: address.optional(),
  FORGE_THRESHOLDS: thresholdsSetting,
  FORGE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).optional(),
})

export const SETTING_NAMES = Object.keys(settingsSchema.shape)

function withPassword(databaseUrl: string | undefined, password: string | undefined) {
  if (!databaseUrl || !password) return databaseUrl
  const url = URL.canParse(databaseUrl) ? new URL(databaseUrl) : null
  if (!url?.host) throw badInput('FORGE_DATABASE_PASSWORD needs a FORGE_DATABASE_URL that names a host.')
  url.password = encodeURIComponent(password)
  return url.href
}

// PostgreSQL refuses to run as root, and the user it runs as instead cannot enter root's home.
const defaultDataDir = () =>
  process.getuid?.() === 0 ? '/var/lib/broks-forge' : envPaths('broks-forge', { suffix: '' }).data

export function readConfig(environment: NodeJS.ProcessEnv) {
  const given = Object.entries(environment).filter(([name, value]) => name.startsWith('FORGE_') && value)
  const env = validate(settingsSchema, Object.fromEntries(given))
  if (env.FORGE_SMTP_URL && !env.FORGE_MAIL_FROM)
    throw badInput('FORGE_SMTP_URL needs FORGE_MAIL_FROM too: the address that mail is sent from.')
  return {
    dataDir: path.resolve(env.FORGE_DATA_DIR ?? defaultDataDir()),
    url: env.FORGE_URL?.replace(/(\/graphql)?\/*$/, ''),
    apiKey: env.FORGE_API_KEY,
    publicUrl: env.FORGE_PUBLIC_URL?.replace(/\/+$/, ''),
    databaseUrl: withPassword(env.FORGE_DATABASE_URL, env.FORGE_DATABASE_PASSWORD),
    redisUrl: env.FORGE_REDIS_URL,
    jwtSecret: env.FORGE_JWT_SECRET,
    encryptionKey: env.FORGE_ENCRYPTION_KEY,
    previousEncryptionKeys: env.FORGE_PREVIOUS_ENCRYPTION_KEYS,
    allowTargets: env.FORGE_ALLOW_TARGETS,
    proxy: env.FORGE_PROXY_URL ? { ...env.FORGE_PROXY_URL, exceptions: env.FORGE_NO_PROXY } : undefined,
    trustedProxies: env.FORGE_TRUSTED_PROXIES,
    corsOrigins: env.FORGE_CORS_ORIGINS,
    openSignUp: env.FORGE_OPEN_SIGN_UP === 'true' || env.FORGE_OPEN_SIGN_UP === '1',
    mail:
      env.FORGE_SMTP_URL && env.FORGE_MAIL_FROM ? { url: env.FORGE_SMTP_URL, from: env.FORGE_MAIL_FROM } : undefined,
    otlpEndpoint: env.FORGE_OTLP_ENDPOINT?.replace(/\/+$/, ''),
    temporaryAddress: env.FORGE_TEMPORARY_ADDRESS,
    workerHealthAddress: env.FORGE_WORKER_HEALTH_ADDRESS,
    thresholds: env.FORGE_THRESHOLDS,
    logLevel: env.FORGE_LOG_LEVEL,
  }
}

export type Config = ReturnType<typeof readConfig>

export interface Keys {
  jwtSecret: string
  encryptionKey: string
  /** Present while the key is being rotated. */
  previousEncryptionKeys?: string[]
}

/** The keys of an install with its own database, which has no data folder to generate them into. */
export function requireKeys({ jwtSecret, encryptionKey, previousEncryptionKeys }: Config): Keys {
  if (jwtSecret && encryptionKey) return { jwtSecret, encryptionKey, previousEncryptionKeys }
  const missing = [jwtSecret ? [] : 'FORGE_JWT_SECRET', encryptionKey ? [] : 'FORGE_ENCRYPTION_KEY'].flat()
  throw badInput(
    `FORGE_DATABASE_URL needs ${missing.join(' and ')} too. Make a value with \`openssl rand -base64 32\`, and keep it.`,
  )
}
