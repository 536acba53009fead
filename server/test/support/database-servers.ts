// A PostgreSQL with TLS, and a PgBouncer in front of the shared one.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { inject } from 'vitest'
import { findPgBouncer } from '../../scripts/test-programs.ts'
import { clusterFolder, readOrCreateSecrets } from '../../src/app/embedded/data-folder.ts'
import { startCluster, stopCluster } from '../../src/app/embedded/postgres.ts'
import { findPostgresUser } from '../../src/app/embedded/programs.ts'
import { freePort, scratchFolder } from './infrastructure.ts'

/** Its certificate is for "localhost". `rules` are the lines of pg_hba.conf. */
export async function startTlsPostgres(authority, rules) {
  const dataDir = path.join(scratchFolder(), 'data')
  execFileSync('cp', ['-Rp', inject('blankFolder'), dataDir])
  const { cert, key } = authority.issue('localhost')
  const user = findPostgresUser()
  for (const [name, content] of Object.entries({
    'server.crt': cert,
    'server.key': key,
    'ca.crt': fs.readFileSync(authority.file),
    'pg_hba.conf': rules.join('\n'),
    'postgresql.auto.conf': `fsync = off\nssl = on\nssl_ca_file = 'ca.crt'\n`,
  })) {
    const file = path.join(clusterFolder(dataDir), name)
    fs.writeFileSync(file, content, { mode: 0o600 })
    if (user) fs.chownSync(file, user.uid, user.gid)
  }
  const password = readOrCreateSecrets(dataDir).databasePassword
  const port = await startCluster(dataDir, password, await freePort())
  return {
    urlOf: (query = '', { host = 'localhost', database = 'postgres' } = {}) =>
      `postgresql://forge:${password}@${host}:${port}/${database}?${query}`,
    stop: () => stopCluster(dataDir),
  }
}

/** `pools` gives each name its settings. All lead to the database of `url`, and the rest is as PgBouncer comes. */
export async function startPgBouncer(url, pools, settings = '') {
  const [folder, port, { hostname, port: serverPort, pathname, password }] = [
    scratchFolder(),
    await freePort(),
    new URL(url),
  ]
  const target = `host=${hostname} port=${serverPort} dbname=${pathname.slice(1)}`
  fs.writeFileSync(path.join(folder, 'users.txt'), `"forge" "${password}"\n`)
  fs.writeFileSync(
    path.join(folder, 'pgbouncer.ini'),
    `[databases]
${Object.entries(pools)
  .map(([name, own]) => `${name} = ${target} ${own}\n`)
  .join('')}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_file = users.txt
${settings}
`,
  )
  // Like PostgreSQL, it refuses to run as root.
  const { uid, gid } = findPostgresUser() ?? {}
  const child = spawn(findPgBouncer(), ['pgbouncer.ini'], { cwd: folder, uid, gid })
  let log = ''
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => /process up/.test((log += text)) && resolve(null))
    child.on('exit', () => reject(new Error(`PgBouncer did not start: ${log}`)))
  })
  return {
    urlOf: (name) => `postgresql://forge:${password}@127.0.0.1:${port}/${name}`,
    stop: () => (child.kill('SIGKILL') ? once(child, 'exit') : undefined),
  }
}
