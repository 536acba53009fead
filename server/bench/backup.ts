// Backup and restore of a million runs, beside PostgreSQL's own programs. Both restore into a new database.
import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { formatCount } from '@broks-forge/sdk/format'
import type pg from 'pg'
import { findPostgres } from '../src/app/embedded/programs.ts'
import { packageFile } from '../src/platform/package-root.ts'
import { withDatabase } from './database.ts'
import { buildEstate, ESTATE } from './estate.ts'
import { median, seconds, timed, type Rig, type Row } from './rig.ts'

const ROUNDS = 3
const PRINT_PEAK = `data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`

const run = promisify(execFile)
const newKey = () => randomBytes(32).toString('base64')
const megabytes = (file: string) => `${Math.round(fs.statSync(file).size / 1e6)} MB`

interface Round {
  forge: number
  peakMb: number
  floor: number
}

async function forge(args: string[], env: Record<string, string>) {
  const program = ['--import', PRINT_PEAK, packageFile('server', 'dist', 'forge.js'), ...args]
  let stderr = ''
  const took = await timed(async () => ({ stderr } = await run(process.execPath, program, { env })))
  return { forge: took, peakMb: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1000 }
}

function rowOf(work: string, results: Round[], floorName: string): Row {
  const middle = (pick: (round: Round) => number) => median(results.map(pick))
  return [
    work,
    `${seconds(middle((round) => round.forge))}, ${Math.round(middle((round) => round.peakMb))} MB of memory`,
    `${seconds(middle((round) => round.floor))}, ${floorName}`,
    `${middle((round) => round.forge / round.floor).toFixed(2)}×`,
  ]
}

async function measure({ folder, dataDir }: Rig, db: pg.Client): Promise<Row[]> {
  const bin = findPostgres(Number.parseInt(fs.readFileSync(path.join(dataDir, 'postgres', 'PG_VERSION'), 'utf8')))
  // The folder may hold only links to the server's programs.
  const programs = path.dirname(fs.realpathSync(path.join(bin ?? '', 'postgres')))
  const postgres = (name: string, ...args: string[]) => timed(() => run(path.join(programs, name), args))
  const urlOf = (name: string) => `postgresql://forge:${db.password}@127.0.0.1:${db.port}/${name}`
  async function intoNewDatabase<T>(work: (url: string) => Promise<T>) {
    await db.query('CREATE DATABASE restored')
    return work(urlOf('restored')).finally(() => db.query('DROP DATABASE restored WITH (FORCE)'))
  }
  const [file, dump] = [path.join(folder, 'backup.tar.gz'), path.join(folder, 'backup.dump')]
  const keys = { FORGE_JWT_SECRET: newKey(), FORGE_ENCRYPTION_KEY: newKey() }
  const backups: Round[] = []
  const restores: Round[] = []
  while (backups.length < ROUNDS) {
    for (const old of [file, `${file}.key`]) fs.rmSync(old, { force: true })
    backups.push({
      ...(await forge(['backup', file], { FORGE_DATA_DIR: dataDir })),
      floor: await postgres('pg_dump', '-Fc', '-N', 'bullmq', '-f', dump, urlOf('postgres')),
    })
    restores.push({
      ...(await intoNewDatabase((url) => forge(['restore', file], { ...keys, FORGE_DATABASE_URL: url }))),
      floor: await intoNewDatabase(
        async (url) => (await postgres('pg_restore', '-1', '-d', url, dump)) + (await postgres('vacuumdb', '-Z', url)),
      ),
    })
  }
  return [
    rowOf(`Back up ${formatCount(ESTATE.jobs * ESTATE.items)} runs`, backups, '`pg_dump -Fc`'),
    rowOf('Restore them', restores, '`pg_restore -1` and ANALYZE'),
    ["The backup's size", megabytes(file), `${megabytes(dump)}, \`pg_dump -Fc\``, ''],
  ]
}

export async function backup(rig: Rig) {
  await buildEstate(rig, ESTATE)
  return withDatabase(rig, (db) => measure(rig, db))
}
