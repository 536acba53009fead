import { expect, test } from 'vitest'
import { suggestNextSteps } from '../../src/cli/output/next-steps.ts'

const summary = { total: 4, passed: 2, failed: 0, errored: 1, unscored: 1, simulatorFailures: 0, errors: [] }

test.each([
  [{ status: 'FAILED', stopCause: 'RUNNER_LOST' }, undefined, ['forge resume J']],
  [{ status: 'FAILED', stopCause: 'COST_LIMIT' }, 'ci/a.yaml', ['forge resume J ci/a.yaml --max-cost-usd AMOUNT']],
  [{ status: 'COMPLETED' }, 'forge.yaml', ['forge retry J', 'forge rescore J forge.yaml']],
  [
    { status: 'COMPLETED' },
    "it's.yaml",
    [String.raw`forge retry J 'it'\''s.yaml'`, String.raw`forge rescore J 'it'\''s.yaml'`],
  ],
])('the next commands after %j from %s can be run as they stand', (job, file, commands) =>
  expect(suggestNextSteps({ id: 'J', summary, ...job }, file).map(([, command]) => command)).toEqual([
    'forge export J',
    ...commands,
  ]),
)
