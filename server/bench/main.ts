// npm run bench [-- NAME…]. Each benchmark gets a server of its own, but `simulations` needs none.
import os from 'node:os'
import { backup } from './backup.ts'
import { brok } from './brok.ts'
import { commands } from './commands.ts'
import { comparisons } from './comparisons.ts'
import { millions, refusals, transfer } from './datasets.ts'
import { browseEstate } from './estate.ts'
import { insights } from './insights.ts'
import { busyReads, shapes, smallJobs } from './job-shapes.ts'
import * as jobs from './jobs.ts'
import { pages } from './pages.ts'
import { record, recordShapes } from './record.ts'
import { longReports, reports } from './reports.ts'
import { startRig, type Rig, type Row } from './rig.ts'
import { roots } from './roots.ts'
import { printSimulations } from './simulations.ts'
import { traces } from './traces.ts'
import { web } from './web.ts'

const { instant, slow, limited, single, large, huge } = jobs
const USUAL: Record<string, (rig: Rig) => Promise<Row[]>> = { instant, slow, limited, single, large, web, transfer }
const ALL: typeof USUAL = {
  ...USUAL,
  shapes,
  smallJobs,
  busyReads,
  commands,
  pages,
  huge,
  millions,
  refusals,
  comparisons,
  reports,
  longReports,
  insights,
  traces,
  record,
  brok,
  backup,
  'record-shapes': recordShapes,
  roots,
  'browse-estate': browseEstate,
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL)
const print = (cells: string[]) => console.log(`| ${cells.join(' | ')} |`)

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node ${process.versions.node}\n`)
if (names.includes('simulations')) printSimulations(print)
const timed = names.filter((name) => name !== 'simulations')
if (timed.length > 0) {
  print(['Work', 'Forge', 'Floor', 'Result'])
  print(['---', '---', '---', '---'])
}
for (const name of timed) {
  const benchmark = ALL[name]
  if (!benchmark)
    throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(ALL).join(', ')}, simulations.`)
  const rig = await startRig()
  try {
    for (const row of await benchmark(rig)) print(row)
  } finally {
    await rig.close()
  }
}
