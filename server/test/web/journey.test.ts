import { expect } from 'vitest'
import { PASSWORD, test } from '../support/browser.ts'
import { barrier, mockAgent } from '../support/mock-agent.ts'

const MARKUP = '<img src=x onerror="document.title=\'ran\'">'
const CSV = `question,answer\n${Array.from({ length: 30 }, (_, i) => `case ${i + 1},CASE ${i + 1}`).join('\n')}\n`

test(
  'from the set-up link to a promotion, and a viewer who can only read',
  { timeout: 180_000 },
  async ({ newInstall: app }) => {
    const secondHalf = barrier()
    const agent = await mockAgent(async ({ input }, { request }) => {
      if (Number(input.slice(5)) > 20) await secondHalf.opened
      return { output: input === 'case 7' && request.url !== '/v2' ? MARKUP : input.toUpperCase() }
    })
    const admin = await app.setUp()
    const { page } = admin

    await admin.press('New project')
    await admin.fill({ Name: 'Support' })
    await admin.press('Create')
    await admin.sees(/^Get a first result$/)
    await admin.fill({ Name: 'Refund bot', URL: agent.url.replace('http://', '') })
    await admin.press('Add a header')
    await admin.fill({ 'Header value': 'Bearer upstream-secret' })
    await admin.press('Try it')
    await admin.press('Approve and go on')
    await admin.sees('WHAT IS 2 PLUS 2?')

    await admin.attach('refunds.csv', 'question,answer\na,b,c\n')
    await admin.sees(/line 2 has 3 values/)
    await admin.attach('refunds.csv', Buffer.from('question;right reply\r\ncafé;CAFÉ\r\n', 'latin1'))
    await admin.press('Read it as windows-1252')
    await admin.sees('CAFÉ')
    await admin.sees('No column was taken for the expected value.')
    await admin.attach('refunds.csv', CSV)
    await admin.sees('Input (question)')
    await admin.press('Run evaluation')

    await admin.sees('20 of 30 runs have finished.')
    expect(await page.getByRole('main').innerText()).toMatch(
      /Pass rate\s+95%[^]*19 of 20 scored runs passed[^]*All runs\s+20/,
    )
    secondHalf.open()
    await admin.sees('2 of 60 runs did not pass')
    expect(agent.requests.at(-1).headers.authorization).toBe('Bearer upstream-secret')
    await admin.press(/^Failed/)
    await admin.follow('Open run 7.1')
    await page.reload()
    expect(
      await page.getByRole('region', { name: 'Run', exact: true }).getByRole('group', { name: 'Output' }).innerText(),
    ).toBe(MARKUP)
    await expect.poll(() => page.getByRole('link', { name: /^Open run/ }).count()).toBe(2)
    expect(await page.locator('main img').count()).toBe(0)
    const failedRun = page.url()
    await page.keyboard.press('Escape')

    await admin.follow(/^Refund bot/)
    await admin.press('New version')
    await admin.fill({ Label: 'fixed', URL: `${agent.url}v2` })
    await admin.press('Save version')
    await admin.sees('Saved as v2.')
    await page.getByRole('region', { name: 'Version 2' }).waitFor()
    await admin.press('Run evaluation')
    await admin.settled()
    await expect.poll(() => page.getByLabel('Dataset version').inputValue()).toMatch(/^dataset-version:/)
    await admin.press('Run')
    await admin.sees('Every run passed.')
    await admin.press('Promote Refund bot v2')
    await page.getByRole('dialog').getByText('96.7%', { exact: true }).waitFor()
    await admin.fill({ Reason: 'Case 7 is fixed' })
    await admin.press('Promote')
    await admin.sees('Refund bot v2 is active.')
    await admin.follow(/^Refund bot/)
    await admin.tab('History')
    await admin.sees('Case 7 is fixed')
    const agentPage = page.url()

    await admin.go('Settings', 'Organization')
    await admin.press('Invite someone')
    await admin.fill({ 'E-mail address': 'viewer@example.com' })
    await admin.choose('Role', 'VIEWER')
    await admin.press('Invite')
    const link = await page.getByLabel('Invitation link').inputValue()
    await admin.press('Done')

    await page.goto(link)
    await admin.sees('This invitation is for viewer@example.com, and you are signed in as admin@example.com')
    await admin.follow('Stay signed in')
    await admin.go('Settings', 'Organization')
    await admin.sees('You are the only owner')
    expect(await page.getByRole('button', { name: 'Leave' }).count()).toBe(0)

    const viewer = await app.newPerson()
    await viewer.page.goto(link)
    await viewer.fill({ 'Your name': 'Reader', Password: PASSWORD })
    await viewer.press('Create account')
    await viewer.sees('The active version of the agent passed its newest job on every dataset.')
    const CHANGES = /^(New|Run|Promote|Roll back|Make baseline|Save|Archive|Delete|Invite|Replace|Remove|Revoke)/
    const home = viewer.page.url()
    for (const url of [
      home,
      failedRun,
      agentPage,
      agentPage.replace('history', 'versions'),
      agentPage.replace('history', 'settings'),
      `${home}/agents`,
      `${home}/settings`,
      '/o/default',
    ]) {
      await viewer.page.goto(url)
      await viewer.settled()
      expect(await viewer.page.getByRole('main').getByRole('button', { name: CHANGES }).allInnerTexts(), url).toEqual(
        [],
      )
    }
    const request = viewer.page.waitForRequest((sent) => sent.headers().authorization !== undefined)
    await viewer.page.goto(failedRun)
    await viewer.sees(MARKUP)
    const refused = await viewer.page.request.post('/graphql', {
      headers: { authorization: (await request).headers().authorization },
      data: { query: `mutation { archiveArtifact(id: "${/agent:[\w-]+/.exec(agentPage)[0]}") { id } }` },
    })
    expect((await refused.json()).errors[0].extensions.code).toBe('FORBIDDEN')

    await viewer.visit('/account')
    await viewer.fill({ 'Current password': PASSWORD, 'New password': `${PASSWORD} again` })
    await viewer.press('Change password')
    await viewer.sees('Your password is changed, and every other device is signed out.')
    await viewer.visit(home)

    await page.reload()
    await admin.press('Remove')
    await admin.press('Remove')
    await expect.poll(() => page.getByText('viewer@example.com').count(), { timeout: 20_000 }).toBe(0)
    await viewer.visit(`${home}/evaluations`)
    await viewer.sees('You no longer have access to')
    await viewer.page.reload()
    await viewer.sees('There is no such project')

    const otherTab = await page.context().newPage()
    await otherTab.goto(agentPage)
    await otherTab.getByText('Case 7 is fixed').first().waitFor()
    await admin.press(/admin@example.com/)
    await page.getByRole('menuitem', { name: 'Sign out' }).click()
    await page.waitForURL('/sign-in')
    await otherTab.getByText('You were signed out').waitFor()
    await page.goto(agentPage)
    await admin.fill({ 'E-mail address': 'admin@example.com', Password: 'not the password' })
    await admin.press('Sign in')
    await page.getByRole('alert').waitFor()
    await admin.fill({ Password: PASSWORD })
    await admin.press('Sign in')
    await admin.sees('Case 7 is fixed')
  },
)
