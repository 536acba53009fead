// Every page of a project, from its address to the end of its loading, on the large estate and on a tenth of it.
import type { Page } from 'playwright-core'
import { inBrowser, scriptKilobytes, until } from './browser.ts'
import { buildEstate, ESTATE, TENTH, type Estate, type Sample } from './estate.ts'
import { beside, rounds, timed, withRig, type Rig, type Row } from './rig.ts'

const LISTS = `brok registry agents prompts datasets providers evaluations profiles benchmarks gallery checks analytics
  reports advisor graph knowledge patterns settings`.split(/\s+/)

const pagesOf = ({ agent, prompt, dataset, provider, job, run, item }: Sample, other: Sample) => ({
  overview: '',
  ...Object.fromEntries(LISTS.map((name) => [name, `/${name}`])),
  'an agent': `/agents/${agent}`,
  "an agent's history": `/agents/${agent}?tab=history`,
  'a prompt': `/prompts/${prompt}`,
  'a dataset': `/datasets/${dataset}`,
  'a provider': `/providers/${provider}`,
  'a job': `/evaluations/${job}`,
  'a run': `/evaluations/${job}?run=${run}`,
  'an investigation': `/evaluations/${job}/investigation`,
  'a comparison': `/compare/${job}?against=${other.job}`,
  "an item's history": `/history/${item}/${agent}`,
  'an answer of Brok': '/brok?q=What+should+I+work+on+next',
})

const IS_LOADED = `document.querySelector('main h1') && !document.querySelector('[aria-label=Loading], [aria-busy=true]')`

/** Gives each page's name with a function that loads it and says how long that took. */
function loadersOf(page: Page, { samples }: Estate) {
  const home = page.url()
  const addresses = Object.entries(pagesOf(...(samples as [Sample, Sample])))
  return new Map(
    addresses.map(([name, to]) => [name, () => timed(() => page.goto(home + to).then(() => until(page, IS_LOADED)))]),
  )
}

/** The two estates take turns. */
export const pages = (rig: Rig) =>
  withRig(async (other) => {
    const [whole, tenth] = await Promise.all([buildEstate(rig, ESTATE), buildEstate(other, TENTH)])
    return inBrowser(rig, (page) =>
      inBrowser(other, async (otherPage) => {
        const onTenth = loadersOf(otherPage, tenth)
        const rows: Row[] = []
        for (const [name, load] of loadersOf(page, whole)) {
          const results = await rounds(5, async () => ({
            forge: await load(),
            floor: (await onTenth.get(name)?.()) ?? 0,
          }))
          rows.push(beside(`Page: ${name}, ${await scriptKilobytes(page)} KB`, results, 'the tenth', 2))
        }
        return rows
      }),
    )
  })
