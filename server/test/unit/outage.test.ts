import { expect, test } from 'vitest'
import { classifyStorageFault } from '../../src/platform/database/outage.ts'

test.each([
  ['53100', 'could not extend file "base/5/16593": No space left on device', 'DISK_FULL'],
  ['XX000', 'could not write init file', 'DISK_FULL'],
  ['25006', 'cannot execute INSERT in a read-only transaction', 'READ_ONLY'],
  ['53100', 'could not resize shared memory segment "/PostgreSQL.1" to 8388608 bytes', undefined],
  ['XX000', 'cache lookup failed', undefined],
])('%s, %s', (code, message, fault) => {
  expect(classifyStorageFault({ code, message })).toBe(fault)
  const driverAdapterError = { cause: { originalCode: code, message } }
  expect(classifyStorageFault({ code: 'P2010', meta: { driverAdapterError } })).toBe(fault)
})
