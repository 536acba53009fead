import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { packageFile } from '../../src/platform/package-root.ts'
import { workspace } from '../support/cli.ts'
import { createInstall, sql } from '../support/infrastructure.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

test('the command and the SDK run a part, or say what it would call', async () => {
  const { env } = await createInstall('postgres', { migrated: true })
  const { forge, describe, serve, node, write, folder } = workspace(env)
  await serve()
  const agent = await mockAgent(({ input }) => ({ output: input === 'item-4' ? 'no' : input }))
  const items = echoItems(9).map((item, n) => ({ ...item, topic: ['a=b', 'c', 'd'][n % 3] }))
  const file = { url: agent.url, agent: { body: { input: '{{input}}', model: '{{model}}' } }, items }
  describe({ ...file, slices: ['topic'], matrix: { models: ['small', 'large'] } }, 'matrix.yaml')
  describe({ url: agent.url, items })
  const where = ['--where', 'topic=a=b', '--where', 'topic=c']

  const dry = await forge(['eval', 'matrix.yaml', '--dry-run', ...where])
  expect([dry.code, dry.stdout]).toEqual([
    0,
    expect.stringMatching(
      /^DRY RUN {2}2 jobs of 6 items would take 12 calls\. The cost is unknown\.\n\nbot · small\nAgent \(small\) +6 calls; cost unknown\n/,
    ),
  ])
  expect(await sql(env.FORGE_DATABASE_URL, 'SELECT id FROM "Project" UNION ALL SELECT id FROM "Upload"')).toEqual([])
  expect(agent.requests).toEqual([])

  const matrix = (await forge(['eval', 'matrix.yaml', '--json', '--limit', '2'])).json()
  expect(matrix.leaderboard).toMatchObject({ hasWinner: false, entries: [{ rank: 1 }, { rank: 1 }] })
  expect(matrix.leaderboard.entries.map(({ job }) => job.summary.slices[0].column)).toEqual(['topic', 'topic'])
  const [shown, promoted, ofLast] = await Promise.all([
    forge(['eval', 'matrix.yaml', ...where]),
    forge(['promote', matrix.id]),
    forge(['eval', 'matrix.yaml', '--only-failed', 'last']),
  ])
  expect(shown.stdout.match(/Pass rate by topic.*\n +c +66\.7%/g)).toHaveLength(2)
  expect(shown.stdout + promoted.stderr).not.toContain('forge promote')
  expect([promoted, ofLast]).toMatchObject([
    { code: 2, stderr: expect.stringContaining('none can be promoted') },
    { code: 2, stderr: expect.stringContaining('needs the id of one job') },
  ])
  const first = await forge(['eval', ...where])
  expect([first.code, first.stdout]).toEqual([
    1,
    expect.stringMatching(/^FAIL .* \(a part: 6 of 9 items\)\n[^]*Item 5:/),
  ])
  const firstId = /evaluation:\S+/.exec(first.stderr)[0]
  expect((await forge(['eval', '--only-failed', 'last'])).stdout.replace(/\s+/g, ' ')).toContain(
    `failed or errored in an earlier job (${firstId}).`,
  )
  expect(await forge(['eval', '--where', 'topic'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('category=safety'),
  })

  fs.mkdirSync(path.join(folder, 'node_modules'))
  fs.symlinkSync(packageFile(), path.join(folder, 'node_modules', 'broks-forge'))
  const script = `import { evaluate } from 'broks-forge'
    const called = []
    const options = { project: 'support', dataset: { name: 'cases', file: 'forge.yaml.jsonl' },
      agent: { name: 'mended', run: (input) => (called.push(input), input) }, onlyFailed: '${firstId}',
      slices: ['topic'], gate: { sliceFloors: [{ where: { input: 'item-4' }, minPassRate: 1 }] } }
    const [estimate, job] = [await evaluate({ ...options, trials: 'auto', dryRun: true }), await evaluate(options)]
    console.log(JSON.stringify([estimate.calls, job.part.items, job.gate.outcome, called, job.summary.slices[0].values.nodes[0].value]))`
  expect((await node([write('script.mjs', script)])).json()).toEqual([{ low: 1, high: 10 }, 1, 'PASS', ['item-4'], 'c'])
})
