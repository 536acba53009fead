import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { jsonl, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const PHONE = { width: 390, height: 800 }
const MARKUP = '<img src=x> Where is A17?'
const LONG = `${'Our policy has many clauses. '.repeat(60)}The last clause.`
const BODY = '{"thread":"{{run.session}}","message":"{{input}}"}'

const lookUp = { name: 'find_order', arguments: { id: 'A17' }, result: { item: 'kettle', price: 49 } }
const refund = { name: 'refund', arguments: { id: 'A17', amount: 49 } }

const answering =
  (isBroken) =>
  ({ message }, { response }) => {
    if (message === 'Crash' && isBroken) return response.writeHead(500).end('Out of memory')
    if (message === 'Policy?') return { output: LONG }
    const usage = { input_tokens: 120, output_tokens: 18, cost: 0.002 }
    if (message === MARKUP) {
      const sources = [{ id: 'policy/refunds', text: 'Refunds last 30 days.' }, 'faq/7']
      return { output: 'It came on Monday.', tool_calls: [lookUp], sources, state: { A17: 'delivered' }, usage }
    }
    if (message !== 'Refund it') return { output: `You said ${message}.`, tool_calls: [], usage }
    return {
      output: `I have refunded $${isBroken ? 98 : 49}.`,
      tool_calls: isBroken ? [refund, refund] : [refund],
      usage,
    }
  }

const REFUND = { user: 'Refund it', checks: [{ type: 'CONTAINS', value: '49' }] }
const chatter = (length) => Array.from({ length }, (_, n) => ({ user: `number ${n}` }))
const ITEMS = [
  { turns: [{ user: MARKUP }, { user: 'Policy?' }, ...chatter(67), REFUND, ...chatter(30)] },
  { turns: [{ user: MARKUP }, { user: 'Crash' }, { user: 'Bye' }] },
  { goal: 'Keep talking' },
  { input: MARKUP },
]

test('conversations are shown as chats, alone and side by side', { timeout: 180_000 }, async ({ app }) => {
  const [agent, model] = [await mockAgent(answering(false)), await mockProvider({ chat: () => 'Hello' })]
  app.describe({
    url: agent.url,
    agent: { body: BODY, extract: { documents: '$.sources', state: '$.state' } },
    dataset: { name: 'talks', file: app.write('talks.jsonl', jsonl(ITEMS)), turns: 'turns', goal: 'goal' },
    providers: [{ name: 'model', type: 'CUSTOM', url: model.url, model: 'm' }],
    simulator: { provider: 'model', maxTurns: 1, instructions: 'Be brief.' },
    metrics: [{ type: 'NON_EMPTY' }],
    retries: 0,
  })
  const before = (await app.forge(['eval', '--json'])).json()
  agent.answer = answering(true)
  const printed = await app.forge(['eval'])
  expect(printed.stdout).toMatch(/Turn 70 of 100: Refund it\n.*\[refund, refund\] I have refunded \$98/)
  const [, after] = /export (evaluation:[\w-]+)/.exec(printed.stdout)

  const admin = await app.open(`/open/${after}`)
  const { page } = admin
  const turn = (number) => page.getByRole('listitem', { name: `Turn ${number}`, exact: true })
  const picker = page.getByLabel('Go to turn')
  async function expectAtTop(number) {
    await expect.poll(async () => Math.abs((await turn(number).boundingBox()).y - 130)).toBeLessThan(50)
    expect(await picker.inputValue()).toBe(String(number))
  }
  async function expectFitsPhone(panel) {
    const desktop = page.viewportSize()
    await page.setViewportSize(PHONE)
    const details = page.getByRole('group', { name: `${panel} details` })
    expect(await details.evaluate((box) => [box.clientWidth > 370, box.scrollWidth - box.clientWidth])).toEqual([
      true,
      0,
    ])
    if (process.env.FORGE_SCREENSHOTS)
      await page.screenshot({ path: `${process.env.FORGE_SCREENSHOTS}/${panel}-phone.png` })
    await page.setViewportSize(desktop)
  }

  await admin.sees('Turn 70 of 100: Refund it')
  await admin.follow('Open run 1')
  await expectAtTop(70)
  expect(await turn(70).innerText()).toMatch(/Failed.*refund.*refund.*\$98.*120 in, 18 out.*\$0\.002/s)
  await picker.selectOption('2')
  await expectAtTop(2)
  expect(await turn(2).innerText()).toContain('Not reported: tool calls, documents, values, tokens, cost')
  expect(await turn(3).innerText()).toContain('No tool calls')
  expect(await turn(2).innerText()).not.toContain('The last clause.')
  await turn(2).getByRole('button', { name: 'Show more' }).press('Enter')
  await admin.sees('The last clause.')
  await page.getByRole('button', { name: /^Next turn that failed/ }).press('Enter')
  await expectAtTop(70)

  await page.keyboard.press('j')
  await turn(2)
    .getByText(/The agent failed on this message.*500/)
    .waitFor()
  expect(await turn(1).getByRole('group', { name: 'User' }).innerText()).toBe(MARKUP)
  await turn(1).locator('summary', { hasText: 'find_order' }).press('Enter')
  await admin.sees('"price": 49')
  await turn(1).locator('summary', { hasText: 'faq/7' }).click()
  await admin.sees('Only its id was reported.')
  await admin.inspect('run-chat')
  await expectFitsPhone('Run')
  await page.keyboard.press('j')
  await admin.sees("Stopped at the simulator's limit of 1 turn.")
  await page.keyboard.press('j')
  await page.getByRole('group', { name: 'Input sent' }).waitFor()
  expect(await page.getByRole('list', { name: 'Documents' }).innerText()).toContain('Refunds last 30 days.')
  expect(await turn(1).count()).toBe(0)

  const home = /\/p\/[^/]+\/[^/]+/.exec(page.url())[0]
  await admin.visit(`${home}/compare/${after}?against=${before.id}&item=1`)
  await expectAtTop(70)
  await admin.sees('Differs in reply, tool calls and checks')
  const side = (number, name) => turn(number).getByRole('group', { name, exact: true })
  expect(await side(70, 'Baseline').locator('mark').allInnerTexts()).toEqual(['49'])
  expect(await side(70, 'Candidate').getByRole('list', { name: 'Tool calls' }).locator('> li').count()).toBe(2)
  await page.keyboard.press('j')
  await side(2, 'Candidate').getByText('The agent failed on this message').waitFor()
  await side(3, 'Candidate').getByText('This conversation had ended.').waitFor()
  await admin.inspect('compare-chat')
  await expectFitsPhone('Item')
  await page.keyboard.press('Escape')

  // What a file set is shown, and is kept by an edit of something else.
  const versions = async () =>
    (
      await app.api(`{ evaluationJob(id: "${after}") {
        profileVersion { profile { activeVersion { number metrics { type } simulator { maxTurns instructions } } } } } }`)
    ).evaluationJob
  await admin.go('Agents')
  await admin.follow('bot')
  await admin.sees('state: $.state')
  await admin.press('New version')
  await page.getByText('Session and extracted values').click()
  await admin.fill({ 'Session path': '$.chat' })
  await admin.inspect('agent-extract')
  await admin.press('Save version')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  await admin.choose('Compare with', { label: 'Changes from v1' })
  await page.getByRole('group', { name: 'session' }).getByText('$.chat').waitFor()
  await admin.sees('changed from v1')
  expect(await page.getByRole('group', { name: /^extract/ }).count()).toBe(0)

  await admin.go('Evaluations', 'Profiles')
  await page.getByRole('table', { name: 'Profiles' }).getByRole('link').first().click()
  await admin.sees('Be brief.')
  await admin.press('New version')
  await admin.press('Remove metric 1')
  await admin.inspect('profile-simulator')
  await admin.press('Save version')
  await admin.sees('It has no metrics.')
  expect((await versions()).profileVersion.profile.activeVersion).toEqual({
    number: 2,
    metrics: [],
    simulator: { maxTurns: 1, instructions: 'Be brief.' },
  })

  await admin.go('Evaluations')
  await admin.follow('New evaluation')
  await admin.press('Run evaluation')
  const warning = page.getByText('a model must play the user')
  await admin.settled()
  expect(await warning.count()).toBe(0)
  await admin.choose('Profile', '')
  await warning.waitFor()
})

test('a chat opens at a forbidden call, and counts the turns that a script had left', async ({ app }) => {
  const agent = await mockAgent(answering(true))
  const items = ['Refund it', 'Crash'].map((user) => ({ turns: ['Hello', user, 'Bye'] }))
  app.describe({
    url: agent.url,
    agent: { body: BODY },
    dataset: { name: 'talks', file: app.write('talks.jsonl', jsonl(items)), turns: 'turns' },
    metrics: [{ type: 'TOOL_CALL_MATCH', label: 'No refund', forbidden: ['refund'] }],
    retries: 0,
  })
  const { stdout } = await app.forge(['eval'])
  expect(stdout).toMatch(/Turn 2 of 3: Refund it.*Turn 2 of 3: Crash/s)
  const admin = await app.open(`/open/${/export (evaluation:[\w-]+)/.exec(stdout)[1]}`)
  await admin.sees('Turn 2 of 3: Refund it')
  await admin.follow('Open run 1')
  await admin.page.getByRole('listitem', { name: 'Turn 2' }).getByText('No refund failed in this turn.').waitFor()
  expect(await admin.page.getByLabel('Go to turn').inputValue()).toBe('2')
  await admin.page.keyboard.press('j')
  await admin.sees('2 of 3 turns')
})
