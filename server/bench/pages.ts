// Every page of a project, from its address to the end of its loading, on the large estate and on a tenth of it.
import { inBrowser, milliseconds, scriptKilobytes, until } from './browser.ts'
import { buildEstate, ESTATE, TENTH, type Sample } from './estate.ts'
import type { Shape } from './estate-rows.ts'
import { median, ratio, rounds, startRig, timed, type Rig, type Row } from './rig.ts'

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

async function measure(rig: Rig, shape: Shape) {
  const { samples } = await buildEstate(rig, shape)
  const [sample, other] = samples as [Sample, Sample]
  return inBrowser(rig, async (page) => {
    const home = page.url()
    const results = new Map<string, { time: number; kilobytes: number }>()
    for (const [name, address] of Object.entries(pagesOf(sample, other))) {
      const times = await rounds(5, () => timed(() => page.goto(home + address).then(() => until(page, IS_LOADED))))
      results.set(name, { time: median(times), kilobytes: await scriptKilobytes(page) })
    }
    return results
  })
}

export async function pages(rig: Rig): Promise<Row[]> {
  const large = await measure(rig, ESTATE)
  const other = await startRig()
  const small = await measure(other, TENTH).finally(other.close)
  return [...large].map(([name, { time, kilobytes }]) => {
    const floor = small.get(name)?.time ?? Number.NaN
    return [`Page: ${name}`, `${milliseconds(time)}, ${kilobytes} KB`, milliseconds(floor), ratio(time / floor, 2)]
  })
}
