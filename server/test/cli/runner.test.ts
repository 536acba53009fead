// `forge` as the runner of a job on a shared server, with a MEMBER's key.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { workspace } from '../support/cli.ts'
import { columnsHolding } from '../support/database-search.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { echo, echoItems, mockAgent } from '../support/mock-agent.ts'

// With no allowed targets, the server itself cannot reach a mock on loopback.
const forge = useForge({ env: { FORGE_ALLOWED_TARGETS: '' } })

async function ci(env = {}) {
  const team = await forge.tenant()
  const space = workspace({ FORGE_URL: forge.server.url, FORGE_API_KEY: (await team.key('MEMBER')).token, ...env })
  const file = (name) => path.join(space.folder, name)
  return {
    ...space,
    team,
    file,
    describe: (settings, name?) => space.describe({ project: team.project, retries: 0, ...settings }, name),
    lines: (name) => (fs.existsSync(file(name)) ? fs.readFileSync(file(name), 'utf8').trim().split('\n') : []),
  }
}

const counts = ({ summary }) => [summary.passed, summary.failed, summary.errored, summary.unscored]

test('a function and its scorers run, and a retry and a re-score use the same folder', async () => {
  const { write, describe, forge: run, team } = await ci()
  write(
    'agent.ts',
    `import fs from 'node:fs'
    export default (input: string) => {
      console.log('thinking')
      if (input === 'item-0' && !fs.existsSync('mended')) throw new Error('no stock')
      return input
    }`,
  )
  const scorer = (limit) => `export const small = ({ output }: { output: string }) => Number(output.at(-1)) < ${limit}`
  write('score.ts', scorer(3))
  describe({ agent: { module: './agent.ts' }, metrics: [{ type: 'CODE', module: './score.ts#small' }] })
  const job = (await run(['eval', '--json'])).json()
  expect(counts(job)).toEqual([2, 2, 1, 0])
  expect(job.summary.metrics[0].label).toBe('small')
  expect((await team.runs(job.id))[0].error).toMatch(/no stock.*agent\.ts:4/s)

  write('mended', '')
  const retried = (await run(['retry', job.id, '--json'])).json()
  expect(counts(retried)).toEqual([3, 2, 0, 0])

  const reused = (await run(['eval', '--reuse', 'last', '--json'])).json()
  expect(reused.summary).toMatchObject({ passed: 3, failed: 2, reusedAnswers: 5, reusedGrades: 0 })

  write('score.ts', scorer(4))
  write('agent.ts', 'throw new Error("a re-score loads no agent")')
  const [stale, edited] = await Promise.all([
    run(['rescore', retried.id]),
    run(['rescore', retried.id, 'forge.yaml', '--json']),
  ])
  expect([stale.code, stale.stderr]).toEqual([
    2,
    expect.stringMatching(/small ran \.\/score\.ts#small, and the code here.*`forge rescore JOB forge.yaml`/),
  ])
  expect(counts(edited.json())).toEqual([4, 1, 0, 0])
})

test('an answer that code gave with the answer key in hand is not reused once a metric hides that column', async () => {
  const { write, describe, forge: run } = await ci()
  write('agent.ts', 'export default (input, { columns }) => columns.password ?? "unknown"')
  const settings = { agent: { module: './agent.ts' }, items: [{ input: 'a', password: 'key' }] }
  describe({ ...settings, metrics: [{ type: 'NON_EMPTY' }] })
  const { id } = (await run(['eval', '--json'])).json()
  describe({ ...settings, metrics: [{ type: 'EXACT_MATCH', value: '{{password}}' }] })
  await run(['rescore', id, 'forge.yaml'])
  const { summary } = (await run(['eval', '--reuse', 'last', '--json'])).json()
  expect(summary).toMatchObject({ failed: 1, reusedAnswers: 0 })
})

test('a runner that is killed half-way is resumed from its own file, with no run lost or doubled', async () => {
  const { write, describe, forge: run, team, lines, file } = await ci()
  const code = `import fs from 'node:fs'
    export default async (input) => {
      fs.appendFileSync('calls', input + '\\n')
      if (Number(input.split('-')[1]) >= 30 && !fs.existsSync('go on')) await new Promise(() => {})
      return input
    }
    export const same = ({ output, expected }) => output === expected`
  write('agent.mjs', code)
  const metrics = [{ type: 'CODE', module: './agent.mjs#same' }]
  describe({ agent: { module: './agent.mjs' }, items: echoItems(60), metrics, concurrency: 4 })
  const first = run(['eval'])
  await expect.poll(() => lines('calls').length).toBe(34)
  const [id] = /evaluation:\S+/.exec(first.output.stderr)
  first.child.kill('SIGKILL')
  const stopped = await team.ended(id)
  expect(stopped).toMatchObject({ status: 'FAILED', stopCause: 'RUNNER_LOST', summary: { errored: 0, unscored: 0 } })
  expect(stopped.statusReason).toMatch(/runner .* has ended/)

  // The job names agent.mjs, which is there and unchanged. This file does not, so it is not run.
  write('go on', '')
  write('other.mjs', 'export default () => "other"')
  describe({ agent: { module: './other.mjs' }, metrics }, 'other.yaml')
  const refused = await run(['resume', id, 'other.yaml'])
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringMatching(/ran \.\/agent\.mjs, and the code here differs/),
  ])
  expect([lines('calls').length, (await team.job(id)).status]).toEqual([34, 'FAILED'])

  fs.rmSync(file('calls'))
  const resumed = await run(['resume', id, '--json'])
  expect([resumed.code, counts(resumed.json())]).toEqual([0, [60, 0, 0, 0]])
  const inputs = echoItems(60).map(({ input }) => input)
  expect((await expectConsistent(team, id)).map(({ output }) => output)).toEqual(inputs)
  expect(lines('calls').toSorted()).toEqual(inputs.slice(30).toSorted())
})

test('a URL that only the runner reaches gets its secret header, which the server never sees', async () => {
  const { describe, forge: run, team } = await ci()
  const secret = 'sk-never-leaves-the-runner'
  const agent = await mockAgent((body, { request, response }) => {
    response.setHeader('set-cookie', secret)
    if (body.input === 'item-0') response.writeHead(400).end(`refused ${request.headers.authorization}`)
    return body.input === 'item-1' ? { output: request.headers.authorization } : echo(body)
  })
  describe({ url: agent.url, agent: { runOn: 'CLIENT', auth: { bearer: secret } } })
  const job = (await run(['eval', '--json'])).json()
  expect(counts(job)).toEqual([3, 1, 1, 0])
  expect(agent.requests[0].headers).toMatchObject({ authorization: `Bearer ${secret}`, 'x-forge-job-id': job.id })
  expect((await team.runs(job.id)).slice(0, 2).map(({ error, output }) => error ?? output)).toEqual([
    expect.stringMatching(/^HTTP 400.*refused.*\[secret\]/),
    expect.stringContaining('[secret]'),
  ])
  const { services } = forge.server
  expect(await columnsHolding(services, secret)).toEqual([])
  expect(await services.prisma.secret.count({ where: { artifactId: job.agent.id.split(':')[1] } })).toBe(0)
})

test("a command's keys stay on the runner, and an edit to its script stops the job with no run blamed", async () => {
  const secret = 'never-leaves-the-runner'
  const { write, describe, forge: run, team, lines } = await ci({ S2: secret })
  const script = 'read -r input; echo "$2" > key; [ $input != item-2 ] || [ -e kept ] || echo >> ask.sh; echo $input $2'
  write('ask.sh', script)
  const command = (key) => ['sh', 'ask.sh', '--api-key', key]
  describe({ agent: { command: command('${S2}') }, concurrency: 1 })
  const stopped = (await run(['eval', '--json'])).json()
  expect(stopped).toMatchObject({ status: 'FAILED', stopCause: 'CANNOT_RUN', summary: { total: 2, errored: 0 } })
  expect([stopped.statusReason, lines('key')]).toEqual([expect.stringMatching(/^ask\.sh.* was changed/), [secret]])

  write('ask.sh', script)
  write('kept', '')
  describe({ agent: { command: command('{{secret:rotated-since}}') } })
  expect((await run(['resume', stopped.id, '--json'])).json().status).toBe('COMPLETED')
  expect((await team.runs(stopped.id)).map(({ output }) => output)).toEqual(
    echoItems(5).map(({ input }) => `${input} [secret]`),
  )
  expect([lines('key'), await columnsHolding(forge.server.services, secret)]).toEqual([['rotated-since'], []])
})

test('a call that is made again after a crash counts in its attempts', async () => {
  const { write, describe, forge: run, team } = await ci()
  write(
    'agent.mjs',
    `let count = 0
    export default (input) => (++count === 4 ? process.kill(process.pid, 'SIGKILL') : input)`,
  )
  describe({ agent: { module: './agent.mjs' }, concurrency: 1 })
  const job = (await run(['eval', '--json'])).json()
  expect([counts(job), (await team.runs(job.id)).map(({ attempts }) => attempts)]).toEqual([
    [5, 0, 0, 0],
    [1, 1, 1, 2, 1],
  ])
})

test('code that cannot load is reported before there is a job', async () => {
  const { write, describe, forge: run, team } = await ci()
  write('agent.ts', 'export const other = () => ""')
  describe({ agent: { module: './agent.ts#run' } })
  const { code, stderr } = await run(['eval'])
  expect([code, stderr]).toEqual([2, expect.stringMatching(/agent\.ts.*run/)])
  expect((await team.node(team.project, '... on Project { evaluationJobs { totalCount } }')).evaluationJobs).toEqual({
    totalCount: 0,
  })
})
