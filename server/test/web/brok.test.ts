import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { answering, range } from '../support/builds.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

const MARKUP = '<img src=x> Will it rain?'
const HOME = '/p/default/demo'

test(
  'a conversation with Brok leads to the record, and is there on coming back',
  { timeout: 180_000 },
  async ({ app }) => {
    await app.forge(['demo'])
    const admin = await app.open(HOME)
    const { page } = admin
    const turns = page.getByRole('log').getByRole('article')
    const last = turns.last()
    const subject = page.getByRole('group', { name: 'Subject' })
    const answered = (question) =>
      last
        .filter({ has: page.getByRole('heading', { name: question }) })
        .locator('strong')
        .first()
        .waitFor()
    const sent = () =>
      page
        .waitForRequest((request) => request.postData()?.includes('query Ask'))
        .then((request) => request.postDataJSON().variables)
    async function ask(question) {
      await admin.fill({ Question: question })
      await admin.press('Ask')
      await answered(question)
    }
    async function visit(link, address, text) {
      const before = await turns.count()
      const cited = page.getByRole('link', { name: link, includeHidden: true })
      if (!(await last.locator(cited).first().isVisible()))
        await last.getByRole('listitem').filter({ has: cited }).first().getByRole('button').click()
      await last.getByRole('link', { name: link }).first().click()
      await page.waitForURL(address)
      await admin.sees(text)
      await page.goBack()
      await expect.poll(() => turns.count()).toBe(before)
    }

    await admin.page.getByRole('complementary').getByRole('link', { name: 'Ask Brok' }).click()
    await admin.press('Why did Calculator fail?')
    await subject.getByText('the job of Calculator v4 on Arithmetic v1').waitFor()
    await admin.inspect('brok')
    await visit(/Run of item/, /\/evaluations\/.*\?run=run:/, 'Every worker is busy')
    await visit(/Calculator: promoted v4/, /\/record\/decision:/, 'The same answers as 1.1')
    await visit(/^Version Calculator v4/, /\/agents\/.*\?version=agent-version:/, 'Versions')
    await visit(/^Compare it/, /\/compare\/.*\?against=evaluation:/, 'Root cause')
    await visit('Open the investigation.', /\/investigation$/, 'What went wrong')

    await admin.fill({ Question: 'Has this happened before?' })
    const [variables] = await Promise.all([sent(), page.keyboard.press('Enter')])
    expect(variables).toMatchObject({
      about: expect.stringMatching(/^evaluation:/),
      lastIntent: 'FAILURE_EXPLAIN',
      utcOffsetMinutes: 0 - new Date().getTimezoneOffset(),
    })
    await last.getByText('This is still about the job of Calculator v4').waitFor()
    await visit(/Precedent: Calculator v3/, /\/record\/precedent:/, 'Resolved.')
    await admin.press('Clear the subject')
    await subject.waitFor({ state: 'detached' })

    await ask('Why was v2 promoted?')
    await last.getByRole('group', { name: 'Choices' }).getByRole('button', { name: 'Instructions v2' }).click()
    await subject.getByText('Instructions').waitFor()
    await ask('What depends on Arithmetic?')
    await visit('Open the graph.', /\/graph\?around=dataset:/, 'of the dataset Arithmetic')
    await ask(MARKUP)
    await last.getByText('That is not a question that the record can answer.').waitFor()
    await last.getByRole('button', { name: 'What should we work on next?' }).click()
    await answered('What should we work on next?')
    await visit('Open the advisor.', /\/advisor$/, 'Recommendations')
    await admin.press('Knowledge')
    await answered('Knowledge brief')
    await visit(/^Knowledge /, /\/record\/knowledge:/, 'What is known of')

    await page.reload()
    await expect.poll(() => turns.count()).toBe(8)
    const { organization } = (await app.query('{ project(slug: "default/demo") { organization { id } } }')).data.project
    await app.query(`mutation { createProject(input: { organizationId: "${organization.id}", name: "other" }) { id } }`)
    await page.goto('/p/default/other/brok')
    await page.getByRole('group', { name: 'Examples' }).waitFor()
    await admin.press(/admin@example.com/)
    await page.getByRole('menuitem', { name: 'Sign out' }).click()
    await page.getByLabel('E-mail address').waitFor()
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain('Calculator')
  },
)

test('a failure leads to its root cause, its investigation and its advice', { timeout: 180_000 }, async ({ app }) => {
  const agent = await mockAgent(answering())
  app.describe({ url: agent.url, items: echoItems(20), retries: 0, prompt: { name: 'wording', template: '{{input}}' } })
  const [admin, passed] = await Promise.all([app.open(), app.forge(['eval', '--json'])])
  agent.answer = answering({ broken: range(5, 20) })
  app.describe({
    url: agent.url,
    items: echoItems(20),
    retries: 0,
    prompt: { name: 'wording', template: '{{ input }}' },
  })
  const [good, bad] = [passed.json(), (await app.forge(['eval', '--json'])).json()]
  await app.forge(['promote', bad.promptVersion.id, '--reason', 'Tidier'])
  const { page } = admin
  const causes = page.getByRole('list', { name: 'Root cause' })

  await page.goto(`/open/${bad.id}?against=${good.id}`)
  await causes.getByText('15 runs, 75% of all').click()
  await admin.inspect('regression-cause')
  await causes
    .getByRole('link', { name: /Run of item/ })
    .first()
    .click()
  await page.waitForURL(`**/evaluations/${bad.id}?run=*`)
  await admin.visit(`/open/${good.id}?against=${bad.id}`)
  await admin.sees('Improved.')
  await admin.settled()
  expect(await causes.count()).toBe(0)

  await admin.visit(`/open/${bad.id}`)
  await causes.getByRole('link', { name: 'The agent answers with an HTTP error' }).waitFor()
  await admin.follow('Investigate')
  await page.waitForURL(`**/${bad.id}/investigation`)
  await admin.go('Overview')
  await admin.follow('Investigate')
  await admin.sees('Roll wording back? Look at the agent first.')
  await admin.sees('Forge cannot tell whether this had a part in it.')
  expect(await page.getByText('The agent answered with server errors').count()).toBe(1)
  await page
    .getByRole('list', { name: 'What to do' })
    .getByRole('link', { name: /^Compare it/ })
    .waitFor()
  await admin.inspect('investigation')
  await admin.follow('Timeline')
  await page.getByRole('list', { name: 'Timeline' }).getByText('Last good job').waitFor()
  await admin.follow('Eight questions')
  await expect.poll(() => page.getByRole('heading', { name: /\?$/ }).count()).toBe(8)
  await admin.follow('Cause')
  await admin.follow('Where did it break?')
  await admin.sees('This is still about the job of bot v1')
  await page.keyboard.press('Control+k')
  await page.getByPlaceholder('Search, or paste an id').fill('What is our biggest risk?')
  await page.keyboard.press('Enter')
  await expect
    .poll(() => page.getByRole('log').getByRole('heading', { level: 2 }).allInnerTexts())
    .toEqual(['Where did it break?', 'What is our biggest risk?'])
  await page.waitForURL(/\/brok$/)

  const pins = ['agentVersion', 'promptVersion', 'datasetVersion'].map(
    (pin) => `${pin} { id artifact { id ... on Agent { claim { id } } } }`,
  )
  const { data } = await app.query(
    `{ evaluationJob(id: "${bad.id}") { project { id } rootCause { findings { pattern { id } } } ${pins.join(' ')} } }`,
  )
  const { project, agentVersion, promptVersion, datasetVersion, rootCause } = data.evaluationJob
  const { id: bot, claim } = agentVersion.artifact
  const [{ pattern }] = rootCause.findings
  for (const [path, address, text] of [
    [`${bad.id}?view=advisor`, `advisor?item=${bot}`, '15 of 20 calls'],
    [`${agentVersion.id}?view=advisor`, `advisor?item=${bot}`, '15 of 20 calls'],
    [`${promptVersion.id}?view=advisor`, `advisor?item=${promptVersion.id}`, 'Nothing to find'],
    [`${datasetVersion.artifact.id}?view=advisor`, 'advisor', '15 of 20 calls'],
    [`${project.id}?view=graph`, `graph?around=${project.id}`, 'steps of the project'],
    [`${bot}?tab=advice`, `agents/${bot}?tab=advice`, '15 of 20 calls'],
    [`${promptVersion.artifact.id}?tab=advice`, `prompts/${promptVersion.artifact.id}?tab=advice`, 'Nothing to find'],
    [`evidence:${bad.id}`, `record/evidence:${bad.id}`, 'Failed.'],
    [claim.id, `record/${claim.id}`, 'bot v1'],
    [pattern.id, `patterns?item=${pattern.id}`, 'In 1 job of this project'],
  ]) {
    await admin.visit(`/open/${path}`)
    await page.waitForURL(`**/${address}`)
    await admin.sees(text)
  }

  agent.answer = () => ({ output: 'no idea' })
  const wrong = (await app.forge(['eval', '--json'])).json()
  await admin.visit(`/open/${wrong.id}?view=investigation`)
  await admin.sees('Roll wording back? Yes, to v1.')
  await page.getByRole('region', { name: 'Prompt' }).locator('ins').first().waitFor()
  const answers = (name) => page.getByRole('list', { name: 'Examples' }).getByRole('group', { name })
  expect(await answers('Before').allInnerTexts()).toEqual(Array(2).fill(expect.stringContaining('Passed')))
  expect(await answers('After').allInnerTexts()).toEqual(Array(2).fill(expect.stringContaining('no idea')))
  expect(await page.getByRole('link', { name: /^Roll back/ }).count()).toBe(0)
  const basis = page.getByText('Inferred: a reading of what is stored').first()
  expect(await basis.isVisible()).toBe(false)
  await page.getByRole('button', { name: /^inferred, low confidence/ }).press('Enter')
  await basis.waitFor()
  await page.keyboard.press('Escape')
  await basis.waitFor({ state: 'hidden' })
  await admin.inspect('advised-rollback')
  await admin.press('Roll back to wording v1')
  await admin.fill({ Reason: 'It broke the answers' })
  await admin.press('Roll back')
  await admin.sees('wording v1 is active.')
  await page.getByRole('button', { name: 'Roll back' }).waitFor({ state: 'detached' })
  await page.locator('main:focus').waitFor()
  await admin.visit(`/open/${bot}`)
  await admin.sees('wording rolled back from v2')
  await admin.inspect('live-release')

  await page.setViewportSize({ width: 1366, height: 720 })
  expect(
    await page.getByRole('navigation', { name: 'Pages' }).evaluate((nav) => nav.scrollHeight - nav.clientHeight),
  ).toBe(0)
})
