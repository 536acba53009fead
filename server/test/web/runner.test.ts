import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { echoItems } from '../support/mock-agent.ts'

const ADVICE = `query ($project: ID!) {
  advice(subject: $project) { recommendations { nodes { title howToFix } } }
  patterns(first: 100) { nodes { occurrences(project: $project) { totalCount } } } }`

test('code is shown like any agent, marked, and run by a command', { timeout: 180_000 }, async ({ app }) => {
  const evaluate = async (answer) => {
    app.write('agent.mjs', `export default (input) => ${answer}`)
    return (await app.forge(['eval', '--json'])).json()
  }
  app.write('score.mjs', 'export const same = ({ output, expected }) => output === expected')
  const metrics = [{ type: 'CODE', module: './score.mjs#same' }]
  app.describe({ agent: { module: './agent.mjs' }, items: echoItems(20), metrics, retries: 0 })
  const good = await evaluate('input')
  const bad = await evaluate(`input === 'item-0' ? null : 'no'`)
  const silent = await evaluate('null')

  const explain = ({ rootCause }, cause) => rootCause.findings.find((finding) => finding.cause === cause)
  expect(explain(silent, 'UNREADABLE_REPLY').recommendation).toMatch(/^Have the code give text/)
  const ask = async (question) => (await app.forge(['ask', question, '--project', 'support'])).stdout
  expect(await ask('What changed between bot v1 and v2?')).toContain('bot changed in Code.')
  expect(await ask('What is the evidence for bot v1?')).toContain('were reported by a runner.')
  const { advice } = (await app.query(ADVICE, { project: 'support' })).data
  expect(JSON.stringify(advice)).not.toMatch(/URL|health|credential|protocol/)
  const [line] = (await app.forge(['export', good.id])).stdout.split('\n')
  expect(JSON.parse(line)).toMatchObject({ reportedByRunner: ['outputs', 'scores'], httpStatus: null })

  const admin = await app.open(`/open/${bad.id}`)
  const { page } = admin
  async function expectCommand(button, command, picture?) {
    await admin.press(button)
    await page.getByRole('dialog').getByText(command, { exact: true }).first().waitFor()
    expect(await page.locator('[role=dialog] [type=submit]').count()).toBe(0)
    if (picture) await admin.inspect(picture)
    await admin.press('Close')
  }
  await admin.sees('Its outputs and CODE scores were reported by a runner.')
  await admin.sees('and its code changed')
  await admin.inspect('runner-job')
  await admin.follow('Open run 2')
  await admin.sees('the whole call, as a runner reported it')
  expect(await page.getByText(/HTTP|How to instrument/).count()).toBe(0)
  await admin.visit(`/open/${bad.id}`)
  await expectCommand('Retry 1 error', `forge retry ${bad.id}`)
  await expectCommand('Re-score', `forge rescore ${bad.id} forge.yaml`)
  await expectCommand('Run again', 'forge eval')
  await admin.visit(`/open/${silent.id}`)
  await expectCommand('Resume', `forge resume ${silent.id}`, 'runner-resume')
  await admin.go('Evaluations')
  await admin.follow('New evaluation')
  await expectCommand('Run evaluation', 'forge eval', 'runner-start')
  await admin.go('Evaluations', 'Benchmarks')
  await expectCommand('Run a matrix', 'forge eval')

  await admin.go('Agents')
  await admin.sees('./agent.mjs')
  await admin.follow(/^bot/)
  await admin.sees('Code hash')
  await admin.inspect('runner-agent')
  await expectCommand('New version', 'forge eval')
  await page.getByLabel('Compare with').selectOption({ label: 'Changes from v2' })
  await admin.sees('The code changed.')
  await admin.inspect('runner-diff')
  await admin.tab('Health')
  await admin.sees('Its health is not checked')

  await admin.visit(`/open/${good.profileVersion.id}`)
  await admin.press('New version')
  await admin.inspect('runner-metric')
  await admin.press('Save version')
  await admin.sees('That is the same as v1')
})
