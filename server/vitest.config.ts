import { createRequire } from 'node:module'
import { defineConfig } from 'vitest/config'
import { BaseSequencer, type TestSpecification } from 'vitest/node'

const { resolve } = createRequire(import.meta.url)

/** The files that load Playwright. On Node 20 and 22 it slows every later promise of its process, so they have their own. */
const BROWSER_TESTS = ['test/web/**/*.test.ts', 'test/api/{http,reports}.test.ts']

/** Tests run much code a few times each. Inlining it costs more than it saves, and so do frequent collections. */
const execArgv = ['--no-turbo-inlining', '--min-semi-space-size=32', '--max-semi-space-size=64']

const system = {
  execArgv,
  globalSetup: ['test/support/global-setup.ts'],
  setupFiles: ['test/support/seed.ts'],
  testTimeout: 120_000,
  hookTimeout: 60_000,
  // Loading the server takes seconds, so test files share it. Each still has a database of its own.
  isolate: false,
  restoreMocks: true,
  unstubEnvs: true,
  expect: { poll: { timeout: 20_000, interval: 50 } },
  alias: [
    // The schema and the server that runs it need one copy of graphql: the one that Node itself picks.
    { find: /^graphql$/, replacement: resolve('graphql') },
    { find: /^argon2$/, replacement: resolve('./test/support/quick-argon2.ts') },
  ],
}

/** A fresh clone has no timings, and goes by size. Only an API test's size tells its length, so those end the run. */
class ApiTestsLast extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ project, moduleId }: TestSpecification) =>
      ['browser', 'unit', 'system'].indexOf(project.name) * 2 + Number(moduleId.includes('/test/api/'))
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b))
  }
}

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          setupFiles: ['test/support/seed.ts'],
          testTimeout: system.testTimeout,
          isolate: false,
        },
      },
      { test: { ...system, name: 'system', include: ['test/{api,cli}/**/*.test.ts'], exclude: BROWSER_TESTS } },
      { test: { ...system, name: 'browser', include: BROWSER_TESTS } },
    ],
    sequence: { sequencer: ApiTestsLast },
    // These tests mostly wait, on leases and on other processes.
    maxWorkers: 3,
  },
})
