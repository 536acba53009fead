// The package's main export, in scripts that find it as `broks-forge`.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { findRunningCluster } from '../../src/app/embedded/postgres.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { usedWorkspace } from '../support/cli.ts'
import { mockAgent } from '../support/mock-agent.ts'

const HEAD = `import { assertPassed, createClient, evaluate } from 'broks-forge'
const base = { project: 'sdk', agent: { name: 'bot', run: (input) => input }, dataset: { name: 'cases', items: [{ input: 'a', expected: 'a' }] } }
const caught = async (work) => { try { await work() } catch ({ code, message, id }) { return { code, message, id } } }
const print = (value) => console.log(JSON.stringify(value))
`

function sdkWorkspace() {
  const space = usedWorkspace()
  fs.mkdirSync(path.join(space.folder, 'node_modules'))
  fs.symlinkSync(packageFile(), path.join(space.folder, 'node_modules', 'broks-forge'))
  const run = (code, args = [], env = {}) => space.node([space.write('script.mjs', HEAD + code), ...args], env)
  async function read(...args) {
    const { code, stderr, json } = await run(...args)
    expect(code, stderr).toBe(0)
    return json()
  }
  return { ...space, run, read }
}

test('calls at once share a data folder under fake timers, give what --json prints, and leave nothing running', async () => {
  const { read, forge, dataDir } = sdkWorkspace()
  const { url } = await mockAgent()
  const { job, failure, matrix, matrixFailure, byUrl, runs, handlers } = await read(`
    import { mock } from 'node:test'
    mock.timers.enable()
    const items = [{ input: 'a \${HOME}', expected: 'A \${HOME}', topic: 'x' }, { input: 'b', expected: 'c', topic: 'y' }, { input: 'throw' }]
    const same = ({ output, expected, columns }) => ({ passed: output === expected, detail: 'topic ' + columns.topic })
    const [job, matrix, byUrl] = await Promise.all([
      evaluate({ ...base, dataset: { name: 'words', items }, metrics: [{ type: 'CODE', score: same }], junit: 'out.xml',
        agent: { name: 'upper', version: '\${HOME}', run(input) { if (input === 'throw') throw new Error('no'); return input.toUpperCase() } } }),
      evaluate({ ...base, agent: undefined, matrix: { agents: ['x', ''].map((end) => ({ name: 'ends ' + end, run: (input) => input + end })) } }),
      evaluate({ ...base, project: 'other', agent: { name: 'remote', url: '${url}' } }),
    ])
    assertPassed(byUrl)
    const client = createClient()
    const { evaluationJob } = await client.query('query ($id: ID!) { evaluationJob(id: $id) { runs { nodes { output error } } } }', { id: job.id })
    await client.close()
    print({ job, matrix, byUrl, runs: evaluationJob.runs.nodes, failure: await caught(() => assertPassed(job)),
      matrixFailure: await caught(() => assertPassed(matrix)), handlers: process.listenerCount('SIGINT') + process.listenerCount('SIGTERM') })`)

  expect(findRunningCluster(dataDir)).toBeUndefined()
  expect(handlers).toBe(0)
  expect(runs).toMatchObject([
    { output: 'A ${HOME}' },
    { output: 'B' },
    { error: expect.stringMatching(/no \(script\.mjs:\d+/) },
  ])
  expect(job.agentVersion.label).toBe('${HOME}')
  expect(job).toEqual((await forge(['resume', job.id, '--json'])).json())
  expect(failure.code).toBe('GATE_FAIL')
  expect(failure.message).toContain(job.gate.reasons[0])
  expect(failure.message).toMatch(/Item 2: FAILED\n +input +b\n +expected +c\n +output +B\n +why +same: topic y/)
  expect(matrix.leaderboard.entries.map(({ passRate }) => passRate)).toEqual([1, 0])
  expect(matrixFailure.message).toMatch(/Rank[^]*output +ax/)
  expect(byUrl.summary.passed).toBe(1)
})

test('bad options are refused with their place and a code', async () => {
  const cases = [
    ['{ metrcs: [] }', 'unknown key "metrcs" (did you mean "metrics"?)'],
    ['{ gate: { minPassRate: 2 } }', /^gate.minPassRate must be at most 1/],
    ['{ gate: { minPassRate: NaN } }', 'gate.minPassRate must be plain JSON data, and is NaN.'],
    ['{ agent: { ...base.agent, url: "http://127.0.0.1:1" } }', 'agent takes either run or url.'],
    ['{ metrics: [{ type: "CODE", score: 1 }] }', 'metrics[0].score must be a function.'],
    [
      '{ dataset: { name: "d", items: ["a", { input: "b", checks: [{ score() {} }] }] } }',
      'dataset.items[1].checks[0].score',
    ],
    ['{ dataset: { name: "d", items: [] } }', 'dataset.items must not be empty.'],
    ['{ dataset: { name: "d", file: "gone.csv" } }', 'gone.csv does not exist'],
    ['{ dataset: { name: "d", items: ["a".repeat(9e6)] } }', 'dataset.items is over 8 MB', 'TOO_LARGE'],
    ['{ resume: "a", retry: "b" }', 'Give either resume or retry.'],
    ['{ signal: AbortSignal.abort() }', 'aborted', 'ABORT_ERR'],
  ]
  const errors = await sdkWorkspace().read(`print(await Promise.all([
    ...[${cases.map(([options]) => options)}].map((options) => caught(() => evaluate({ ...base, ...options }))),
    caught(() => assertPassed(Promise.resolve())),
  ]))`)
  expect(errors.pop().message).toContain('await evaluate')
  for (const [index, [options, message, code = 'BAD_INPUT']] of cases.entries()) {
    expect(errors[index]?.message, options).toMatch(message)
    expect(errors[index].code, options).toBe(code)
  }
})

/** Its agent answers the first item, and does `onLast` at the second. */
const stopping = (onLast) => `
  const calls = [], controller = new AbortController(), [, , resume] = process.argv
  const run = (input) => (calls.push(input), input === 'last' && !resume && !controller.signal.aborted ? new Promise(() => ${onLast}) : input)
  const items = ['first', 'last'].map((input) => ({ input, expected: input }))
  const options = { ...base, agent: { name: 'bot', run }, dataset: { name: 'cases', items }, concurrency: 1, resume }
`

test('a killed script leaves no process, and only its code resumes the job', async () => {
  const { run, read, forge, dataDir } = sdkWorkspace()
  const script = `${stopping('console.log("waiting")')} print({ job: await evaluate(options), calls })`
  const killed = run(script)
  await expect.poll(() => killed.output.stdout + killed.output.stderr).toMatch(/waiting[^]*Started \S+\n/)
  killed.child.kill('SIGKILL')
  await expect.poll(() => findRunningCluster(dataDir)).toBeUndefined()

  const [id] = /evaluation:\S+/.exec(killed.output.stderr)
  expect(await forge(['resume', id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('`evaluate` as resume'),
  })
  const { job, calls } = await read(script, [id])
  expect(job).toMatchObject({ id, summary: { passed: 2, errored: 0 } })
  expect(calls).toContain('last')
})

test('on a shared server, a signal cancels the job, and later calls resume, retry and rescore it', async () => {
  const { read, serve, forge, describe } = sdkWorkspace()
  const { url } = await serve()
  await forge(['eval', describe({ project: 'sdk', agent: { command: ['cat'] }, items: ['a'] })])
  const key = (await forge(['key', 'create', '--project', 'sdk'])).stdout.trim()
  const result = await read(
    `${stopping('controller.abort()')}
    const aborted = await caught(() => evaluate({ ...options, signal: controller.signal }))
    const { id } = aborted, statuses = []
    for await (const { evaluationJob } of createClient().subscribe('subscription ($id: ID!) { evaluationJob(id: $id) { status } }', { id }))
      statuses.push(evaluationJob.status)
    const edited = await caught(() => evaluate({ ...options, agent: base.agent, resume: id }))
    const resumed = await evaluate({ ...options, resume: id })
    const rescored = await evaluate({ ...options, rescore: id, metrics: [{ type: 'CODE', label: 'short', score: ({ output }) => output.length < 5 }] })
    const regraded = await caught(() => evaluate({ ...options, regrade: true }))
    const unversioned = await evaluate({ ...options, reuse: id })
    const score = () => true, metrics = [{ type: 'CODE', label: 'plain', score }, { type: 'CODE', label: 'named', score, version: '1' }]
    const named = { ...options, agent: { ...options.agent, version: '1' }, metrics }
    const source = await evaluate(named)
    const reused = await evaluate({ ...named, reuse: source.id })
    const kept = await evaluate({ ...named, rescore: source.id })
    const retried = await caught(() => evaluate({ ...options, retry: id }))
    const refused = await caught(() => createClient({ apiKey: 'wrong' }).query('{ projects { totalCount } }'))
    print({ aborted, statuses, edited, resumed, rescored, regraded, unversioned, source, reused, kept, retried, refused })`,
    [],
    { FORGE_URL: url, FORGE_API_KEY: key },
  )
  expect(result).toMatchObject({
    aborted: { code: 'ABORT_ERR' },
    statuses: ['CANCELLED'],
    edited: { code: 'BAD_INPUT', message: expect.stringContaining('none here has the same code') },
    resumed: { id: result.aborted.id, summary: { passed: 2 } },
    rescored: { summary: { metrics: [{ label: 'short', passed: 1, failed: 1 }] } },
    regraded: { message: 'regrade needs rescore.' },
    unversioned: {
      reuse: { whyNone: expect.stringContaining('no version (`version`)') },
      summary: { reusedAnswers: 0 },
    },
    reused: { reuse: { jobId: result.source.id }, summary: { passed: 2, reusedAnswers: 2, reusedGrades: 2 } },
    kept: { summary: { passed: 2, reusedGrades: 2 } },
    retried: { message: expect.stringMatching(/no .*errored/i) },
    refused: { code: 'UNAUTHENTICATED' },
  })
})
