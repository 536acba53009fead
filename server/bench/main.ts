// npm run bench [-- NAME…]. Each benchmark gets a server of its own, but `simulations` needs none.
import os from 'node:os'
import { backup } from './backup.ts'
import { largeReplies, runawayGrading } from './bad-days.ts'
import { brok } from './brok.ts'
import { code, remoteRunner } from './code.ts'
import { commands } from './commands.ts'
import { comparisons } from './comparisons.ts'
import { millions, refusals, transfer } from './datasets.ts'
import { erasure } from './erasure.ts'
import { browseEstate } from './estate.ts'
import { busyReads, conversations, shapes, smallJobs } from './job-shapes.ts'
import { histories } from './histories.ts'
import * as jobs from './jobs.ts'
import { neighbours } from './neighbours.ts'
import { noServer } from './no-server.ts'
import { pages } from './pages.ts'
import { record, recordShapes } from './record.ts'
import { longReports, reports } from './reports.ts'
import { withRig, type Rig, type Row } from './rig.ts'
import { printRoundSimulations } from './round-simulations.ts'
import { roots } from './roots.ts'
import { printSimulations } from './simulations.ts'
import { traces } from './traces.ts'
import { web } from './web.ts'

type Benchmarks = Record<string, (rig: Rig) => Promise<Row[]> | AsyncIterable<Row>>

const { instant, slow, limited, large, huge } = jobs

/** The rows that have a target of their own. */
const USUAL: Benchmarks = {
  'no-server': noServer,
  instant,
  slow,
  limited,
  large,
  huge,
  transfer,
  comparisons,
  record,
  brok,
  web,
}

const ALL: Benchmarks = {
  ...USUAL,
  shapes,
  conversations,
  code,
  'remote-runner': remoteRunner,
  'small-jobs': smallJobs,
  'busy-reads': busyReads,
  neighbours,
  'large-replies': largeReplies,
  'runaway-grading': runawayGrading,
  roots,
  commands,
  pages,
  millions,
  refusals,
  reports,
  'long-reports': longReports,
  traces,
  backup,
  erasure,
  histories,
  'record-shapes': recordShapes,
  'browse-estate': browseEstate,
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL)
const timed = names
  .filter((name) => name !== 'simulations')
  .map((name) => {
    const benchmark = ALL[name]
    if (benchmark) return benchmark
    throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(ALL).join(', ')}, simulations.`)
  })
const print = (cells: string[]) => console.log(`| ${cells.join(' | ')} |`)

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node ${process.versions.node}\n`)
if (names.includes('simulations')) for (const simulate of [printSimulations, printRoundSimulations]) simulate(print)
if (timed.length > 0) {
  print(['Work', 'Forge', 'Beside', 'Result'])
  print(['---', '---', '---', '---'])
}
for (const benchmark of timed) {
  await withRig(async (rig) => {
    for await (const row of await benchmark(rig)) print(row)
  })
}
