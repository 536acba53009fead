import { expect } from 'vitest'
import { PASSWORD, test } from '../support/browser.ts'

test('every page passes axe in both themes, and fits a tablet and a phone', { timeout: 400_000 }, async ({ app }) => {
  const admin = await app.open()

  async function inspectDialog(button, name) {
    await admin.press(button)
    await admin.inspect(name)
    await admin.page.keyboard.press('Escape')
  }

  await admin.inspect('projects-empty')
  await admin.press('New project')
  await admin.fill({ Name: 'Demo' })
  await admin.press('Create')
  await admin.sees(/^Get a first result$/)
  await admin.go('Agents')
  await admin.sees('No agent yet')
  await admin.inspect('agents-empty')
  await admin.go('Overview')
  await admin.fill({ URL: 'http://calculator.forge.example' })
  await admin.press('Try it')
  await admin.sees('It answered')
  await admin.inspect('first-run')
  await admin.press('Load the demo instead')
  // It runs nine jobs.
  await admin.page.getByText('The demo is loaded').waitFor({ timeout: 120_000 })
  await admin.sees('Calculator v5')
  await admin.inspect('overview')
  await inspectDialog('Run evaluation', 'start-job')
  await inspectDialog(/^Search/, 'palette')

  await admin.go('Evaluations')
  await admin.inspect('evaluations')
  await admin.follow('Failed')
  await admin.sees('Errors:')
  await admin.inspect('job')
  await admin.press(/^Errored/)
  await admin.settled()
  await admin.follow(/^Open run/)
  await admin.sees('Trace id')
  await admin.inspect('run')

  for (const [list, name] of Object.entries({
    Agents: 'Calculator',
    Prompts: 'Instructions',
    Datasets: 'Arithmetic',
    Profiles: 'Right and quick',
  })) {
    const kind = list.toLowerCase()
    await (list === 'Profiles' ? admin.go('Evaluations', list) : admin.go(list))
    await admin.page.getByRole('table', { name: list }).waitFor()
    await admin.inspect(kind)
    await admin.follow(name)
    await admin.page.getByRole('region', { name: /^Version/ }).waitFor()
    await admin.inspect(`${kind}-version`)
    await inspectDialog('New version', `${kind}-new-version`)
    if (list === 'Profiles') continue
    await admin.choose('Compare with', { label: 'Changes from v1' })
    await admin.sees('changed from v1')
    await admin.inspect(`${kind}-diff`)
    if (list !== 'Agents') continue
    await admin.follow(/^v5/)
    await inspectDialog('Promote', 'promote')
    for (const tab of ['History', 'Settings'])
      await admin.tab(tab).then(() => admin.inspect(`${kind}-${tab.toLowerCase()}`))
  }

  await app.forge(['key', 'create', '--project', 'demo', '--name', 'CI'])
  // The account page then has another sign-in to end.
  await app.query(`mutation { signIn(email: "admin@example.com", password: "${PASSWORD}") { expiresAt } }`)
  const home = /\/p\/[^/]+\/[^/]+/.exec(admin.page.url())[0]
  const settings = {
    keys: `${home}/settings`,
    project: `${home}/settings?tab=general`,
    members: '/o/default',
    audit: '/o/default?tab=audit',
    organization: '/o/default?tab=general',
  }
  for (const [name, url] of Object.entries({
    ...settings,
    addresses: '/o/default?tab=addresses',
    projects: '/projects',
    account: '/account',
    missing: `${home}/nothing`,
  })) {
    await admin.visit(url)
    await admin.inspect(name)
  }
  expect(await admin.page.title()).toMatch(/^Not found/)
  const stranger = await app.newPerson()
  await stranger.page.goto('/sign-in')
  await stranger.settled()
  for (const name of ['sign-in', 'forgot-password', 'reset-password', 'verify-email', 'invitation', 'sign-up']) {
    await stranger.visit(`/${name}`)
    await stranger.inspect(name)
  }
})

test('the first load of any page is under 250 KB of script', { timeout: 120_000 }, async ({ app }) => {
  await app.forge(['init'])
  const job = (await app.forge(['eval', '--json'])).json()
  const { page, settled } = await app.open()
  const home = new URL(page.url()).origin + '/p/default/example'
  const [run] = (await app.api(`{ evaluationJob(id: "${job.id}") { runs(first: 1) { nodes { id } } } }`)).evaluationJob
    .runs.nodes
  const heaviest = [`${home}/evaluations/${job.id}?run=${run.id}`, `${home}/agents/${job.agent.id}?tab=advice`]
  for (const url of [home, ...heaviest, `${home}/graph`]) {
    await page.goto(url)
    await settled()
    const scripts = await page.evaluate(() =>
      performance
        .getEntriesByType('resource')
        .filter(({ name }) => name.endsWith('.js'))
        .map((entry) => entry.encodedBodySize),
    )
    expect(Math.min(...scripts)).toBeGreaterThan(0)
    expect(
      scripts.reduce((sum, bytes) => sum + bytes),
      url,
    ).toBeLessThan(250_000)
  }
})
