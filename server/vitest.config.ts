import { createRequire } from 'node:module'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          setupFiles: ['test/support/seed.ts'],
          testTimeout: 30_000,
          isolate: false,
        },
      },
      {
        test: {
          name: 'system',
          include: ['test/{api,cli,web}/**/*.test.ts'],
          globalSetup: ['test/support/global-setup.ts'],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          // Loading the server takes seconds, so test files share it. Each still has a database of its own.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
          expect: { poll: { timeout: 20_000, interval: 25 } },
          // The schema and the server that runs it need one copy of graphql: the one that Node itself picks.
          alias: [{ find: /^graphql$/, replacement: createRequire(import.meta.url).resolve('graphql') }],
        },
      },
    ],
    // These tests mostly wait, on leases and on other processes.
    maxWorkers: 3,
  },
})
