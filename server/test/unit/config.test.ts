import pg from 'pg'
import { expect, test } from 'vitest'
import { readConfig } from '../../src/platform/config.ts'

test.each(['a/b+c=', 'p@ss:w#rd?', '100% é', '%41'])(
  'the database password %s reaches the driver as it is',
  (password) => {
    const { databaseUrl } = readConfig({
      FORGE_DATABASE_URL: 'postgresql://forge:old@db/forge',
      FORGE_DATABASE_PASSWORD: password,
    })
    expect(new pg.Client(databaseUrl)).toMatchObject({ user: 'forge', password, host: 'db', database: 'forge' })
  },
)

test('a database password that has no place in the URL is refused', () => {
  expect(() => readConfig({ FORGE_DATABASE_URL: 'postgresql:///forge', FORGE_DATABASE_PASSWORD: 'secret' })).toThrow(
    'names a host',
  )
})

test("a worker's health address is a host and a port", () => {
  const read = (address) => readConfig({ FORGE_WORKER_HEALTH_ADDRESS: address }).workerHealthAddress
  expect(['0.0.0.0:80', '[::1]:4001', ''].map(read)).toEqual([
    { host: '0.0.0.0', port: 80 },
    { host: '::1', port: 4001 },
    undefined,
  ])
  for (const address of ['4001', ':4001', 'host:99999', 'http://host:4001'])
    expect(() => read(address)).toThrow('must be a host and a port')
})
