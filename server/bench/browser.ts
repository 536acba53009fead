// Chromium, signed in as the first account of a rig's server.
import { chromium, type Page } from 'playwright-core'
import { findChromium } from '../scripts/test-programs.ts'
import type { Rig } from './rig.ts'

export const milliseconds = (seconds: number) => `${Math.round(seconds * 1000)} ms`

/** Checks on every frame, since Playwright's own waits back off. */
export const until = (page: Page, condition: string) =>
  page.evaluate(
    `new Promise((resolve) => (function look() { (${condition}) ? resolve() : requestAnimationFrame(look) })())`,
  )

/** The gzipped size of the scripts that the page has loaded. */
export async function scriptKilobytes(page: Page) {
  const scripts = `performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js'))`
  return Math.round(
    (await page.evaluate<number>(`${scripts}.reduce((sum, entry) => sum + entry.encodedBodySize, 0)`)) / 1000,
  )
}

/** `work` begins on the overview of the rig's project. */
export async function inBrowser<T>(rig: Rig, work: (page: Page) => Promise<T>) {
  const browser = await chromium.launch({ executablePath: findChromium() })
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } })
    await page.goto(rig.setUpLink)
    await page.getByLabel('Your name').fill('Bench')
    await page.getByLabel('E-mail address').fill('bench@example.com')
    await page.getByLabel('Password').fill('a long enough password')
    await page.getByRole('button', { name: 'Create account' }).click()
    await page.waitForURL(/\/p\//)
    return await work(page)
  } finally {
    await browser.close()
  }
}
