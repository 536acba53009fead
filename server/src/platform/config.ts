import path from 'node:path'
import envPaths from 'env-paths'
import * as z from 'zod'
import { parseAllowedTarget } from './address-rules.ts'
import { badInput } from './errors.ts'
import { httpUrl, validate } from './validation.ts'

const key = z
  .string()
  .trim()
  .refine(
    (value) => /^[\w+/-]{43}=?$/.test(value),
    'must be 32 bytes in Base64; make one with `openssl rand -base64 32`',
  )

const urlOf = (scheme: RegExp, example: string) =>
  z.string().refine((value) => scheme.test(value), `must be a URL such as ${example}`)

const targets = z.string().transform((list, context) =>
  list
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean)
    .flatMap((entry) => {
      const target = parseAllowedTarget(entry)
      if (target) return [target]
      context.addIssue(`has "${entry}", which is neither an origin (http://10.0.0.5:8000) nor a range (10.0.0.0/8)`)
      return []
    }),
)

const settings = z.object({
  FORGE_DATA_DIR: z.string().optional(),
  FORGE_URL: httpUrl.optional(),
  FORGE_API_KEY: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'has a character that no API key has')
    .optional(),
  FORGE_PUBLIC_URL: httpUrl.optional(),
  FORGE_DATABASE_URL: urlOf(/^postgres(ql)?:\/\//, 'postgresql://user:password@host/forge').optional(),
  FORGE_REDIS_URL: urlOf(/^rediss?:\/\//, 'redis://host:6379').optional(),
  FORGE_JWT_SECRET: key.optional(),
  FORGE_ENCRYPTION_KEY: key.optional(),
  FORGE_ALLOW_TARGETS: targets.default([]),
  FORGE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).optional(),
})

// PostgreSQL refuses to run as root, and the user it runs as instead cannot enter root's home.
const defaultDataDir = () =>
  process.getuid?.() === 0 ? '/var/lib/broks-forge' : envPaths('broks-forge', { suffix: '' }).data

export function readConfig(environment: NodeJS.ProcessEnv) {
  const given = Object.entries(environment).filter(([name, value]) => name.startsWith('FORGE_') && value)
  const env = validate(settings, Object.fromEntries(given))
  return {
    dataDir: path.resolve(env.FORGE_DATA_DIR ?? defaultDataDir()),
    url: env.FORGE_URL?.replace(/(\/graphql)?\/*$/, ''),
    apiKey: env.FORGE_API_KEY,
    publicUrl: env.FORGE_PUBLIC_URL?.replace(/\/+$/, ''),
    databaseUrl: env.FORGE_DATABASE_URL,
    redisUrl: env.FORGE_REDIS_URL,
    jwtSecret: env.FORGE_JWT_SECRET,
    encryptionKey: env.FORGE_ENCRYPTION_KEY,
    allowTargets: env.FORGE_ALLOW_TARGETS,
    logLevel: env.FORGE_LOG_LEVEL,
  }
}

export type Config = ReturnType<typeof readConfig>

export interface Keys {
  jwtSecret: string
  encryptionKey: string
}

/** The keys of an install with its own database, which has no data folder to generate them into. */
export function requireKeys({ jwtSecret, encryptionKey }: Config): Keys {
  if (jwtSecret && encryptionKey) return { jwtSecret, encryptionKey }
  const missing = [jwtSecret ? [] : 'FORGE_JWT_SECRET', encryptionKey ? [] : 'FORGE_ENCRYPTION_KEY'].flat()
  throw badInput(
    `FORGE_DATABASE_URL needs ${missing.join(' and ')} too. Make a value with \`openssl rand -base64 32\`, and keep it.`,
  )
}
