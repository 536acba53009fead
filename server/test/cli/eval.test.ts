import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { findRunningCluster } from '../../src/app/embedded/postgres.ts'
import { usedWorkspace, workspace } from '../support/cli.ts'
import { freePort } from '../support/infrastructure.ts'
import { echo, echoItems, mockAgent, never, parseJsonl } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

test('init and eval give a first result, and leave nothing running', async () => {
  const { forge, dataDir } = workspace()
  expect((await forge(['init'])).code).toBe(0)
  expect(await forge(['init'])).toMatchObject({ code: 2, stderr: expect.stringContaining('already has forge.yaml') })
  const { code, stdout, stderr } = await forge(['eval'])
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^Started evaluation:\S+\n$/)])
  expect(stdout).toMatch(/^PASS {2}calculator v1 +on arithmetic v1\n.*90% \(36 of 40\)/)
  expect(stdout).toMatch(/Item 17, trial 1: FAILED\n.*square root[^]*The last number is 49, not 7.\n +Item 20/)
  expect(findRunningCluster(dataDir)).toBeUndefined()
  expect(fs.statSync(path.join(dataDir, 'secrets.json')).mode & 0o777).toBe(0o600)

  const exported = await forge(['export', /evaluation:\S+/.exec(stdout)[0], '--format', 'jsonl'])
  expect(parseJsonl(exported.stdout)[0]).toMatchObject({
    sequence: 1,
    trial: 1,
    input: 'What is 17 plus 25?',
    expected: '42',
    output: 'The answer is 42.',
    outcome: 'PASSED',
    error: null,
    latencyMs: expect.any(Number),
    results: [{ metric: 'NUMERIC_MATCH', passed: true, score: 1, detail: null }, { metric: 'LATENCY' }],
  })
})

test("each mistake on the way to a first result with one's own agent says what to do", async () => {
  const { forge, write, folder, serve } = workspace()
  await serve()
  const agent = await mockAgent(({ text }, { response }) =>
    text ? { data: { reply: 'They usually take five days.' } } : response.writeHead(422).end(),
  )
  write('cases.csv', 'Customer question;Good reply\r\nHow long do refunds take?;five days\r\n')
  expect((await forge(['init'])).stderr).toContain('forge init --url URL --dataset FILE')
  expect((await forge(['init', '--url', `${agent.url}?key=hunter2`, '--dataset', 'cases.csv'])).code).toBe(0)
  async function after(line, edited) {
    write('forge.yaml', fs.readFileSync(path.join(folder, 'forge.yaml'), 'utf8').replace(line, edited))
    const { stdout, stderr } = await forge(['eval'])
    return stdout + stderr
  }
  expect(await after('', '')).toMatch(/`input: "Customer question"`.*`expected: "Good reply"`/)
  expect(await after('# input:', 'input:')).toContain(
    `POST ${agent.url} with {"input":"{{input}}"}. agent.url and agent.body set these.\nIf you edit forge.yaml: forge eval`,
  )
  expect(await after('{ input:', '{ api_key: hunter2, input:')).toMatch(/ with \{"api_key":"\[secret]","input"/)
  expect(await after('hunter2, input:', 'hunter2, text:')).toContain('such as $.data.reply')
  expect(await after('# output:', 'output:')).toMatch(/^UNDECIDED[^]*Nothing checks the answers.*perhaps "Good reply"/)
  expect(await after('# expected: Ideal answer', 'expected: Good reply')).toMatch(/^FAIL[^]*CONTAINS[^]*forge rescore/)
  expect(await after('# metrics:\n#', 'metrics:\n')).toMatch(/^PASS[^]*Every run: forge export \S+\nStarted/)
})

test('eval waits for a server that is away, and a lost reply starts no second job', async () => {
  const { forge, describe, host, write } = workspace()
  const [server, agent] = [await host(), await mockAgent()]
  const file = describe({ url: agent.url })
  const { id } = (await forge(['eval', '--json'])).json()
  const [key, baseline] = await Promise.all([
    forge(['key', 'create', '--project', 'support']),
    forge(['export', id, '--format', 'json']),
  ])
  const faults = ['/uploads', '/graphql']
  const proxy = http.createServer((request, response) => {
    const isLost = request.url.startsWith(faults[0]) && faults.shift()
    const { method, headers } = request
    const onward = http.request(server.url + request.url, { method, headers }, (reply) =>
      isLost
        ? (reply.resume(), response.writeHead(502).end('Bad Gateway'))
        : reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
    request.pipe(onward)
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close().closeAllConnections())
  const { code } = await forge(['eval', file, '--baseline', write('baseline.json', baseline.stdout)], {
    FORGE_URL: `http://127.0.0.1:${proxy.address().port}`,
    FORGE_API_KEY: key.stdout,
  })
  expect([code, faults, agent.requests.length]).toEqual([0, [], 10])
})

test('the exit code is the verdict', async () => {
  const { forge, describe, host } = workspace()
  await host()
  const { url } = await mockAgent(({ input }) => ({ output: input === 'item-0' ? '\x1b[2Jwrong' : input }))
  const passed = await forge(['eval', describe({ url, gate: { minPassRate: 0.8 } }), '--json'])
  expect(passed.code).toBe(0)
  expect(passed.json()).toMatchObject({
    id: expect.stringMatching(/^evaluation:/),
    status: 'COMPLETED',
    url: expect.stringMatching(/^http:/),
    summary: {
      total: 5,
      passed: 4,
      passRate: 0.8,
      latencyMs: { p50: expect.any(Number) },
      inputTokens: null,
      costUsd: null,
    },
    comparison: null,
    gate: { outcome: 'PASS' },
  })

  const failed = await forge(['eval', describe({ url })])
  expect([failed.code, failed.stdout.includes('\x1b')]).toEqual([1, false])
  const down = await forge(['eval', describe({ url: `http://127.0.0.1:${await freePort()}/`, retries: 0 })])
  expect(down.code).toBe(3)
  expect(down.stdout.match(/refused the connection/g)).toHaveLength(1)
})

test('a version follows the git commit, and waits for its promotion', async () => {
  const { forge, describe, folder, host, query, write } = workspace({ TOKEN: 'from-the-environment' })
  await host()
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: folder,
      stdio: 'pipe',
    })
  const agent = await mockAgent()
  describe({
    url: agent.url,
    agent: { headers: { 'X-Token': '${TOKEN}' } },
    prompt: { name: 'p', file: write('prompts/p.txt', '{{input}}\r\n') },
  })
  const run = async () => (await forge(['eval', '--json'])).json()

  git('init')
  git('commit', '--allow-empty', '-m', 'one')
  const [first, again] = [await run(), await run()]
  git('commit', '--allow-empty', '-m', 'two')
  const second = await run()
  expect([first, again, second].map((job) => [job.agentVersion.number, job.summary.passed])).toEqual([
    [1, 5],
    [1, 5],
    [2, 5],
  ])
  expect(agent.requests[0].headers['x-token']).toBe('from-the-environment')

  const active = async () =>
    (await query('query ($id: ID!) { agent(id: $id) { activeVersion { number } } }', first.agent)).data.agent
      .activeVersion.number
  expect(await active()).toBe(1)
  expect((await forge(['promote', second.id, '--reason', 'Passed CI'])).stdout).toBe(
    'bot v2 is active.\np v1 is active.\n',
  )
  expect(await active()).toBe(2)
  await forge(['promote', first.agentVersion.id])
  expect(await active()).toBe(1)
})

test.each(['SIGINT', 'SIGTERM'])('%s cancels the job, and resume finishes it', async (signal) => {
  const { forge, describe } = usedWorkspace()
  const agent = await mockAgent((body, { call }) => (call <= 10 ? echo(body) : never()))
  const running = forge(['eval', describe({ url: agent.url, items: echoItems(50) }), '--json'])
  await expect.poll(() => agent.requests.length).toBe(26)
  running.child.kill(signal)
  const stopped = await running
  expect([stopped.code, stopped.json().status]).toEqual([3, 'CANCELLED'])
  agent.answer = echo
  const resumed = await forge(['resume', stopped.json().id, '--json'])
  expect([resumed.code, resumed.json().summary.passed]).toEqual([0, 50])
})

test('a key works against a server named in the environment', async () => {
  const { forge, describe, host } = workspace({ FORGE_ALLOW_TARGETS: '127.0.0.0/8' })
  const server = await host()
  const file = describe({ url: (await mockAgent()).url })
  expect(await forge(['key', 'create', '--project', 'support'])).toMatchObject({ code: 2, stdout: '' })
  await forge(['eval', file])
  const { stdout } = await forge(['key', 'create', '--project', 'support'])
  expect(stdout).toMatch(/^forge_\S+\n$/)
  const remote = { FORGE_URL: `${server.url}/graphql`, FORGE_API_KEY: stdout, FORGE_DATA_DIR: 'unused' }
  expect((await forge(['eval', file], remote)).code).toBe(0)
  expect(await forge(['eval', file], { ...remote, FORGE_API_KEY: 'wrong' })).toMatchObject({
    code: 2,
    stderr: 'error: This server does not know that API key.\n',
  })
  const refused = await forge(['query', '{ nothing }'], remote)
  expect([refused.code, refused.json().errors.length]).toEqual([2, 1])
})

test.each([
  [['eval'], {}, /no forge\.yaml here\. `forge init`/],
  [['eval', 'gone.yaml'], {}, /gone\.yaml does not exist/],
  [['eval', 'typo.yaml'], {}, /typo\.yaml:4: .*"concurency" \(did you mean "concurrency"\?\)/],
  [['eval', 'no-data.yaml'], {}, /dataset file .*gone\.csv does not exist/],
  [['init', '--url', 'localhost:8000', '--dataset', 'typo.yaml'], {}, /url must be a full URL/],
  [['eval', '--jsn'], {}, /unknown option '--jsn'/],
  [['promote', 'v2'], {}, /neither a version's id/],
  [['query', '{ viewer { id } }', '--variables', '{'], {}, /--variables must be a JSON object/],
  [['query', '{ viewer { id } }', '--variables', '{"a":[9007199254740993]}'], {}, /9007199254740993, which would be/],
  [
    ['export', 'evaluation:1'],
    { FORGE_URL: 'http://127.0.0.1:1', FORGE_API_KEY: 'k' },
    /Cannot reach Forge at http:\/\/127\.0\.0\.1:1/,
  ],
  [['export', 'evaluation:1'], { FORGE_URL: 'http://127.0.0.1:1' }, /needs FORGE_API_KEY/],
  [['serve', '--port', 'x'], {}, /must be a whole number/],
  [
    ['serve', '--port', '0'],
    { FORGE_DATABASE_URL: 'postgresql://127.0.0.1:1/x' },
    /needs FORGE_JWT_SECRET and FORGE_ENCRYPTION_KEY/,
  ],
  [['worker'], { FORGE_ENCRYPTION_KEY: 'short' }, /FORGE_ENCRYPTION_KEY must be 32 bytes/],
  [['worker'], { FORGE_ALLOW_TARGETS: 'agent.local' }, /"agent\.local", which is neither an origin/],
])('%j with %j is one clear message, and touches no data', async (args, env, message) => {
  const { forge, write, dataDir } = workspace()
  const start = 'project: a\nagent: { name: b, url: "http://127.0.0.1:1/" }\ndataset: { name: c, file: gone.csv }\n'
  write('no-data.yaml', start)
  write('typo.yaml', `${start}concurency: 4\n`)
  const { code, stdout, stderr } = await forge(args, env)
  expect([code, stdout, fs.existsSync(dataDir)]).toEqual([2, '', false])
  expect(stderr).toMatch(message)
  expect(stderr).not.toMatch(/\n\s+at /)
})

test('a file with a judge is evaluated, its errors retried, and its outputs scored by another file', async () => {
  const judge = await mockProvider({ chat: () => '{"reasoning":"Polite enough","score":0.8}' })
  const agent = await mockAgent((body, { response, call }) =>
    call === 1 ? response.writeHead(500).end() : { answer: body.question },
  )
  const { forge, write, host } = workspace({ KEY: 'judge-key-from-env' })
  await host()
  write('cases.csv', 'question,answer\nrefund 1,1\nrefund 2,3\n')
  const file = (metrics) => `project: support
agent: { name: refund-bot, url: "${agent.url}", body: { question: "{{input}}" }, output: $.answer }
dataset: { name: refunds, file: cases.csv }
providers:
  - { name: judge, type: CUSTOM, url: "${judge.url}", apiKey: "\${KEY}", model: some-model }
metrics: ${metrics}
retries: 0
`
  write('forge.yaml', file('[{ type: LLM_JUDGE, provider: judge, rubric: Polite and correct, threshold: 0.7 }]'))
  const first = await forge(['eval'])
  expect([first.code, judge.requests[0].headers.authorization]).toEqual([1, 'Bearer judge-key-from-env'])
  const retried = await forge([...first.stdout.match(/forge (retry) (\S+)/).slice(1), '--json'])
  expect([retried.code, retried.json().summary.passed]).toEqual([0, 2])
  const rescored = await forge([
    'rescore',
    retried.json().id,
    write('numbers.yaml', file('[{ type: NUMERIC_MATCH }]')),
    '--json',
  ])
  expect([rescored.code, rescored.json().summary.passed, agent.requests.length, judge.requests.length]).toEqual([
    1, 1, 3, 2,
  ])
  const { id } = retried.json()
  const reused = await forge(['eval', '--reuse', id])
  expect(reused.stderr).toContain(`Reusing ${id}`)
  expect(reused.stdout.replace(/\s+/g, ' ')).toContain(
    `Reused from an earlier job (${id}): 2 of 2 answers and 2 grades.`,
  )
  await forge(['rescore', id, '--regrade'])
  expect([agent.requests.length, judge.requests.length]).toEqual([3, 4])
})

test('rescore uses the corrected expected values of its file', async () => {
  const { forge, describe } = usedWorkspace()
  const agent = await mockAgent()
  const typos = echoItems(3).map((item) => ({ ...item, expected: 'typo' }))
  const { id } = (await forge(['eval', describe({ url: agent.url, items: typos }), '--json'])).json()
  const rescored = await forge(['rescore', id, describe({ url: agent.url, items: echoItems(3) }), '--json'])
  expect([rescored.code, rescored.json().summary.passed, agent.requests.length]).toEqual([0, 3, 3])
})

test("a forge.yaml's own items are run and re-scored, and a fault in one has its line", async () => {
  const { forge, write, host } = workspace()
  await host()
  const { url } = await mockAgent(({ input }) => ({ output: input }))
  const withItems = (items) =>
    write('forge.yaml', `project: p\nagent: { name: a, url: "${url}" }\ndataset:\n  name: d\n  items:\n${items}`)
  withItems('  - { input: "${KEY}", expected: no }\n  - { turns: [a, 007], expected: 007 }')
  const job = (await forge(['eval', '--json'], { KEY: 'no' })).json()
  expect(job.summary).toMatchObject({ passed: 1, failed: 1 })
  const corrected = withItems('  - { input: "${KEY}", expected: "${KEY}" }')
  expect((await forge(['rescore', job.id, corrected, '--json'])).json().summary).toMatchObject({ passed: 2 })
  withItems('  - a\n  - turns: [{ assistant: b }]')
  expect(await forge(['eval'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('forge.yaml: The item at line 7: Turn 1'),
  })
})
