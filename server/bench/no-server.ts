// The whole `forge eval` with no server running, beside promptfoo's whole command. The two take turns.
import fs from 'node:fs'
import path from 'node:path'
import { formatCount } from '@broks-forge/sdk/format'
import { openPromptfoo } from './promptfoo.ts'
import { median, seconds, type Rig, type Row } from './rig.ts'

const ROUNDS = 5
const CONCURRENCY = 64
/** A run of promptfoo that takes longer is not repeated. */
const LONG_SECONDS = 20

const SIZES = [
  { items: 100, target: 3 },
  { items: 1000, target: 10 },
  { items: 10_000, target: 40 },
]

/** Both tools as on a machine where neither has run: with no database and no cache. Each gives its seconds. */
function openTools(rig: Rig, url: string) {
  const home = fs.mkdtempSync(path.join(rig.folder, 'home-'))
  fs.chmodSync(home, 0o755)
  const env = { HOME: home, XDG_CACHE_HOME: path.join(home, '.cache'), FORGE_DATA_DIR: path.join(home, 'data') }
  const promptfoo = openPromptfoo(home)
  return {
    forge: async (items: number) => (await rig.evaluate(url, items, CONCURRENCY, {}, { env })).seconds,
    async promptfoo(items: number) {
      const measured = await promptfoo?.({ manner: 'instant', items, concurrency: CONCURRENCY })
      if (measured && measured.passed < items) throw new Error(`Only ${measured.passed} items passed in promptfoo`)
      return measured ? [measured.seconds] : []
    },
  }
}

async function measure(work: string, items: number, target: number, getTools: () => ReturnType<typeof openTools>) {
  const [own, theirs]: [number[], number[]] = [[], []]
  while (own.length < ROUNDS) {
    const tools = getTools()
    own.push(await tools.forge(items))
    if (!theirs.some((time) => time > LONG_SECONDS)) theirs.push(...(await tools.promptfoo(items)))
  }
  if (theirs.length === 0) return [work, seconds(median(own)), '', ''] satisfies Row
  const gain = `${(median(theirs) / median(own)).toFixed(1)}× as fast (target ${target}×)`
  return [work, seconds(median(own)), `${seconds(median(theirs))}, promptfoo`, gain] satisfies Row
}

export async function* noServer(rig: Rig): AsyncIterable<Row> {
  const url = await rig.agent()
  yield await measure('1 item, first run ever', 1, 1, () => openTools(rig, url))
  const tools = openTools(rig, url)
  await tools.forge(1)
  await tools.promptfoo(1)
  for (const { items, target } of SIZES)
    yield await measure(`${formatCount(items)} items, no server running`, items, target, () => tools)
}
