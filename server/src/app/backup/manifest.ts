// A backup's table of contents. It comes first, so that a restore can refuse before it has touched a database.
import { badInput } from '@broks-forge/sdk/errors'
import * as z from 'zod'
import { createCipher } from '../../platform/secrets/cipher.ts'
import { listMigrations } from '../../platform/database/migrate.ts'
import { forgeVersion } from '../../platform/package-root.ts'

export const BACKUP_FORMAT = { format: 'broks-forge-backup', formatVersion: 1 } as const

/** Every later format keeps these. */
const heading = z.object({ format: z.literal(BACKUP_FORMAT.format), formatVersion: z.int(), forgeVersion: z.string() })

const manifestSchema = heading.extend({
  createdAt: z.iso.datetime(),
  migrations: z.array(z.string()).min(1),
  /** How many secrets each key has encrypted, by the key's fingerprint. */
  secrets: z.record(z.string(), z.int()),
  tables: z.array(z.object({ name: z.string(), columns: z.array(z.string()), rows: z.int() })),
})

export type Manifest = z.infer<typeof manifestSchema>

export const notABackup = (source: string) => badInput(`${source} is not a file that \`forge backup\` made.`)

export const damagedBackup = (source: string, problem: string) =>
  badInput(`${source} is damaged: ${problem}. Nothing was restored.`)

export function parseManifest(source: string, json: unknown): Manifest {
  const head = heading.safeParse(json).data
  if (!head) throw notABackup(source)
  const tooNew = badInput(
    `${source} is from a newer Forge (${head.forgeVersion}) than this one (${forgeVersion()}). Upgrade Forge first.`,
  )
  if (head.formatVersion > BACKUP_FORMAT.formatVersion) throw tooNew
  const manifest = manifestSchema.safeParse(json).data
  if (!manifest) throw damagedBackup(source, 'its manifest is incomplete')
  const known = listMigrations()
  if (manifest.migrations.some((name) => !known.includes(name))) throw tooNew
  return manifest
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0)

export const countManifestRows = ({ tables }: Pick<Manifest, 'tables'>) => sum(tables.map(({ rows }) => rows))

/** How many of the backup's secrets none of these keys decrypts. */
export function countSecretsWithoutKey({ secrets }: Manifest, keys: string[]) {
  const versions = keys.map((key) => createCipher(key).keyVersion)
  return sum(Object.entries(secrets).map(([version, count]) => (versions.includes(version) ? 0 : count)))
}
