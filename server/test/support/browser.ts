import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { chromium } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { findChromium } from '../../scripts/test-programs.ts'
import { workspace } from './cli.ts'

export const PASSWORD = 'a long enough password'

const DESKTOP = { width: 1440, height: 900 }
const TABLET = { width: 768, height: 1024 }

/** The built program with a browser beside it. A script error or a refused resource on any page fails the test. */
export async function openApp(settings = {}) {
  const space = workspace(settings)
  const server = await space.serve()
  const browser = await chromium.launch({ executablePath: findChromium() })
  const faults = []
  onTestFinished(async () => {
    await browser.close()
    expect(faults).toEqual([])
  })

  /** A person of their own: no cookie is shared with another. */
  async function newPerson() {
    const context = await browser.newContext({ baseURL: server.url, viewport: DESKTOP })
    context.setDefaultTimeout(20_000)
    context.on('weberror', (fault) => faults.push(fault.error().message))
    context.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()))
    context.on(
      'request',
      (request) =>
        /^https?:/.test(request.url()) && !request.url().startsWith(server.url) && faults.push(request.url()),
    )
    return drive(await context.newPage())
  }

  async function setUp() {
    const person = await newPerson()
    await expect.poll(() => server.output.stderr).toMatch(/set-up#/)
    await person.page.goto(/\S+\/set-up#\S+/.exec(server.output.stderr)[0])
    await person.fill({ 'Your name': 'Admin', 'E-mail address': 'admin@example.com', Password: PASSWORD })
    await person.press('Create account')
    await person.page.getByRole('navigation', { name: 'Pages' }).waitFor()
    return person
  }
  return { ...space, server, newPerson, setUp }
}

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

// Every rule is run once. These are run again, since a theme or a width can break them.
const COLOUR_RULES = ['color-contrast', 'link-in-text-block']
const LAYOUT_RULES = ['scrollable-region-focusable', 'button-name', 'link-name']

async function seriousFindings(page, runOnly?) {
  if (!(await page.evaluate(`'axe' in window`))) await page.evaluate(`(() => { ${AXE} })()`)
  const options = JSON.stringify({ runOnly, resultTypes: ['violations'] })
  const violations = await page.evaluate(`axe.run(document, ${options}).then(({ violations }) => violations)`)
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`)
}

function drive(page) {
  /** The open dialog, else the page. */
  const front = page.locator('[role=dialog], body:not(:has([role=dialog]))')
  const named = (name) => ({ name, exact: typeof name === 'string' })
  async function settled() {
    await page.getByRole('heading').first().waitFor()
    await expect.poll(() => page.locator('[aria-label=Loading], [aria-busy=true]').count()).toBe(0)
  }
  return {
    page,
    press: (name) => front.getByRole('button', named(name)).first().click(),
    follow: (name) => page.getByRole('main').getByRole('link', named(name)).first().click(),
    tab: (name) => page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name }).click(),
    go: (name) => page.getByRole('navigation', { name: 'Pages' }).getByRole('link', named(name)).click(),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    choose: (label, option) => front.getByLabel(label, { exact: true }).selectOption(option),
    async fill(fields) {
      for (const [label, value] of Object.entries(fields)) await front.getByLabel(label, { exact: true }).fill(value)
    },
    attach: (name, text) =>
      page.getByLabel('Dataset file').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) }),
    settled,
    /** The page passes axe in both themes and fits a tablet. With FORGE_SCREENSHOTS naming a folder, it is pictured. */
    async inspect(name) {
      const folder = process.env.FORGE_SCREENSHOTS
      const picture = (view) => folder && page.screenshot({ path: path.join(folder, `${name}-${view}.png`) })
      await settled()
      await page.mouse.move(0, 0)
      for (const [colorScheme, runOnly] of [['dark', COLOUR_RULES], ['light']]) {
        await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' })
        expect.soft(await seriousFindings(page, runOnly), `${name}, ${colorScheme}`).toEqual([])
        await picture(colorScheme)
      }
      await page.setViewportSize(TABLET)
      const excess = await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)
      expect.soft(excess, `${name} is too wide for a tablet`).toBe(0)
      expect.soft(await seriousFindings(page, LAYOUT_RULES), `${name}, tablet`).toEqual([])
      await picture('tablet')
      await page.setViewportSize(DESKTOP)
    },
  }
}
