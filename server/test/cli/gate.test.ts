import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { findProgram, TOOLS_FOLDER } from '../../src/app/embedded/programs.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { answering, range } from '../support/builds.ts'
import { workspace } from '../support/cli.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

const docs = fs.readFileSync(packageFile('docs', 'gate.md'), 'utf8')
const workflow = parse(/```yaml\n(name: [^]*?)```/.exec(docs)[1])
const items = echoItems(40)
const [GOOD, ONE_OFF, UNSURE, BAD] = [0, 1, 3, 30].map((count) => answering({ wrong: range(0, count) }))

const read = (folder, name) => fs.readFileSync(path.join(folder, name), 'utf8')

function shell(script, cwd, env) {
  expect([findProgram('curl'), findProgram('jq')], '`npm test` installs curl and jq').not.toContain(undefined)
  const PATH = [cwd, process.env.PATH, path.join(TOOLS_FOLDER, 'bin')].join(path.delimiter)
  return new Promise((resolve) =>
    execFile('sh', ['-ec', script], { cwd, env: { PATH, ...env } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  )
}

test('the flags and the exit codes of eval and compare', async () => {
  const { forge, describe, host, folder } = workspace()
  await host()
  const agent = await mockAgent()
  describe({ url: agent.url, items, concurrency: 2, slices: ['expected'], gate: { baseline: 'active' } })
  const run = (answer, ...flags) => ((agent.answer = answer), forge(['eval', ...flags]))

  const first = await run(GOOD, '--json')
  expect([first.code, first.json().comparison]).toEqual([3, null])
  expect(first.json().summary.slices).toMatchObject([{ column: 'expected', values: { totalCount: 40 } }])
  const failed = await run(BAD, '--junit', 'out/junit.xml', '--markdown', 'out/summary.md')
  expect([failed.code, failed.stdout]).toEqual([1, expect.stringMatching(/^FAIL .*\nThe pass rate fell by 75 points/)])
  expect(failed.stdout).toMatch(/Regressed \(10 of 30 shown\)\n {2}Item 1\n[^]*before +item-0\n +now +not item-0/)
  expect(read(folder, 'out/junit.xml')).toMatch(/<testsuites [^>]*tests="41" failures="31"[^]*<\/testsuites>\n$/)
  expect(read(folder, 'out/summary.md')).toMatch(/FAIL[^]*fell by 75 points[^]*Pass rate by expected/)
  expect(failed.stdout).toMatch(
    /Pass rate by expected\n {2}item-0 +0% \(95% interval 0% to 79.3%\), 1 item\n[^]*20 are left out/,
  )

  const passed = await run(ONE_OFF, '--junit', 'out/junit.xml')
  expect([passed.code, passed.stdout]).toEqual([0, expect.stringContaining('Regressed (1 of 1 shown)')])
  expect(read(folder, 'out/junit.xml').match(/<(failure|error|skipped)\b/g)).toEqual(['<skipped'])
  expect(await run(GOOD, '--strict')).toMatchObject({ code: 3, stdout: expect.stringContaining('must rule out') })

  const stopped = await run(BAD, '--fail-fast', '--json')
  expect([stopped.code, stopped.json()]).toMatchObject([
    1,
    { stoppedEarly: true, comparison: { verdict: 'REGRESSED' } },
  ])
  const unsure = await run(UNSURE, '--json', '--baseline', first.json().id)
  expect([unsure.code, unsure.json().comparison]).toMatchObject([
    3,
    { verdict: 'INCONCLUSIVE', regressed: 3, improved: 0, delta: -0.075, pValue: 0.25, deltaInterval: {} },
  ])

  const pair = [first.json().id, unsure.json().id]
  const compared = await Promise.all(
    [
      [...pair, '--json'],
      [...pair, '--margin', '0.1'],
      [...pair, '--margin', '0.1', '--strict'],
      [...pair, '--max-regressed', '2'],
      [...pair.toReversed(), '--cost-tolerance', '0.1'],
      [pair[0], 'evaluation:gone'],
    ].map((args) => forge(['compare', ...args])),
  )
  expect(compared.map(({ code }) => code)).toEqual([3, 0, 3, 1, 3, 2])
  expect(compared[0].json()).toEqual(unsure.json().comparison)
  expect(compared[1].stdout).toMatch(/^PASS {2}NO_CHANGE_DETECTED against bot v1/)

  expect(await forge(['resume', pair[1]])).toMatchObject({ code: 3, stdout: expect.stringMatching(/^UNDECIDED/) })
  describe({ url: agent.url, items, retries: 0, metrics: [{ type: 'CONTAINS' }], gate: { baseline: pair[0] } })
  const regraded = await run(answering({ broken: range(0, 8) }), '--markdown', 'out/summary.md')
  for (const text of [regraded.stdout, read(folder, 'out/summary.md')]) {
    expect(text).toMatch(/different metrics[^]*Not passed/)
    expect(text).not.toMatch(/regressed/i)
  }
  expect(await forge(['promote', /evaluation:\S+/.exec(regraded.stderr)[0]])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/will not be the baseline, since 8 of its 40 calls errored/),
  })
})

test("the docs' workflow makes a baseline file on one empty data folder, and gates on it on another", async () => {
  const { steps } = workflow.jobs.gate
  const agent = await mockAgent()
  async function runner(answer, baseline?) {
    const { describe, write, folder, dataDir } = workspace()
    agent.answer = answer
    describe({ url: agent.url, items, gate: { minPassRate: 0.2 } })
    if (baseline) write('baseline.json', baseline)
    fs.symlinkSync(packageFile('server', 'dist', 'forge.js'), path.join(folder, 'forge.js'))
    fs.chmodSync(path.join(folder, write('forge', `#!/bin/sh\nexec "${process.execPath}" forge.js "$@"\n`)), 0o755)
    const env = { FORGE_DATA_DIR: dataDir, GITHUB_STEP_SUMMARY: write('summary.md', '') }
    const step = (name) => shell(steps.find((found) => found.name === name).run, folder, env)
    return { ...(await step('Gate')), folder, step }
  }
  const first = await runner(GOOD)
  expect(first).toMatchObject({ code: 0, stderr: expect.stringMatching(/no baseline file .*so the floor decides/) })
  expect(read(first.folder, 'summary.md')).toMatch(/There is no baseline/)
  expect((await first.step('Export the job')).code).toBe(0)

  const second = await runner(BAD, read(first.folder, 'candidate.json'))
  expect([second.code, JSON.parse(read(second.folder, 'job.json')).comparison]).toMatchObject([
    1,
    { verdict: 'REGRESSED', regressed: 30, changedPins: [], baseline: { isImported: true, fileName: 'baseline.json' } },
  ])
  expect(read(second.folder, 'summary.md')).toMatch(/fell by 75 points/)
})

test("the docs' workflow reads a private copy of Forge with a token, and leaves the token nowhere", () => {
  const { steps } = workflow.jobs.gate
  expect(steps.filter((step) => step.with?.repository)).toMatchObject([
    { with: { token: expect.stringContaining('secrets.FORGE_SOURCE_TOKEN'), 'persist-credentials': false } },
  ])
})

test("the docs' recipe needs only curl and jq", async () => {
  const recipe = /```sh\n(#!\/bin\/sh\n[^]*?)```/.exec(docs)[1]
  const { forge, describe, host, write, folder } = workspace({ FORGE_ALLOW_TARGETS: '127.0.0.0/8' })
  const [server, agent] = [await host(), await mockAgent()]
  await forge(['eval', describe({ url: agent.url })])
  const key = (await forge(['key', 'create', '--project', 'support'])).stdout.trim()
  write('cases.csv', `input,expected\n${items.map(({ input }) => `${input},${input}\n`).join('')}`)
  function build(GIT_SHA, answer, FORGE_API_KEY = key) {
    agent.answer = answer
    return shell(recipe, folder, { FORGE_URL: server.url, FORGE_API_KEY, AGENT_URL: agent.url, GIT_SHA })
  }
  expect(await build('a', GOOD)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^PASS\n/), stderr: '' })
  expect(await build('b', answering({ wrong: range(0, 10) }))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^FAIL\nThe pass rate fell by 25 points/),
  })
  expect(await build('c', UNSURE)).toMatchObject({ code: 3, stdout: expect.stringMatching(/^UNDECIDED\n/) })
  expect(await build('d', GOOD, 'wrong')).toMatchObject({ code: 2, stderr: expect.stringContaining('API key') })
})

test.each([
  [['eval', '--baseline', 'activ'], /baseline file .*activ does not exist.*"active"/],
  [['eval', '--baseline', ''], /baseline/],
  [['eval', '--baseline', '', '--allow-missing-baseline'], /baseline/],
  [['eval', 'ci/forge.json'], /baseline file .*ci.main\.json does not exist/],
  [['eval', 'ci/forge.json', '--baseline', 'other.json'], /baseline file .*case-\w+.other\.json does not exist/],
  [['eval', '--junit', 'ci'], /Cannot write the file for --junit/],
  [['retry', 'evaluation:1', '--markdown', 'forge.yaml/a.md'], /Cannot write the file for --markdown/],
  [['compare', 'evaluation:1'], /missing required argument 'candidate'/],
  [['compare', 'evaluation:1', 'evaluation:2', '--margin', '5'], /number from 0 to 1/],
])('%j is one clear message, and starts nothing', async (args, message) => {
  const { forge, describe, write, folder, dataDir } = workspace()
  const file = JSON.parse(read(folder, describe({ url: 'http://127.0.0.1:1/' })))
  const dataset = { ...file.dataset, file: `../${file.dataset.file}` }
  write('ci/forge.json', JSON.stringify({ ...file, dataset, gate: { baseline: 'main.json' } }))
  const { code, stdout, stderr } = await forge(args)
  expect([code, stdout, stderr, fs.existsSync(dataDir)]).toEqual([2, '', expect.stringMatching(message), false])
})

test('trials: auto, and topping up a function that was promoted after one trial', async () => {
  const { forge, describe, host, folder } = workspace()
  await host()
  // It gets each item wrong in one call of five, by a count that outlives the command.
  fs.writeFileSync(
    path.join(folder, 'agent.mjs'),
    `import fs from 'node:fs'
     export default (input) => {
       fs.appendFileSync(input, '.')
       return (fs.statSync(input).size + Number(input.slice(5))) % 5 ? input : 'no'
     }`,
  )
  const settings = { agent: { name: 'flaky', module: 'agent.mjs' }, items, gate: { minPassRate: 0.3 } }
  describe(settings)
  const { id } = (await forge(['eval', '--json'])).json()
  const promoted = await forge(['promote', id])
  expect([promoted.code, promoted.stderr]).toEqual([0, expect.stringContaining(`forge top-up ${id}`)])
  const topped = await forge(['promote', id, '--top-up'])
  expect([topped.code, topped.stdout]).toEqual([0, expect.stringContaining('It adds 9 trials of each item')])
  expect((await forge(['promote', id, '--top-up'])).stdout).not.toContain('It adds')

  describe({ ...settings, trials: 'auto', maxTrials: 4 })
  const { code, stdout } = await forge(['eval', '--baseline', 'active'])
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/Rounds +2 of at most 4\n[^]*1 more job of the same build, for 10 trials/),
  ])
  describe({ ...settings, maxTrials: 4 })
  expect(await forge(['eval'])).toMatchObject({ code: 2, stderr: expect.stringContaining('needs trials: auto') })
})
