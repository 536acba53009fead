// A baseline that 0.4.0 graded, against the same agent today.
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { compare } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { itemsOf, METRICS, reply } from '../support/upgrade-agent.ts'

const forge = useForge()

const FILE = fs.readFileSync(new URL('../fixtures/job-graded-by-0.4.0.json', import.meta.url), 'utf8')

async function setUp() {
  const [team, agent] = [await forge.tenant(), await mockAgent(reply)]
  const run = (kinds, gate?) =>
    team.evaluate({ url: agent.url, items: itemsOf(...kinds), metrics: METRICS, retries: 0, gate })
  return { team, agent, run }
}

/** A job whose rows are those of the file, as they lie in a database that 0.4.0 wrote. */
async function storedJob(run) {
  const { id } = await run([])
  const { prisma } = forge.server.services
  const jobId = id.split(':')[1]
  for (const { sequence, trial, outcome, output, toolCalls, results } of JSON.parse(FILE).runs) {
    const data = {
      outcome,
      output,
      error: null,
      errorClass: null,
      toolCalls: toolCalls && JSON.stringify(toolCalls),
      scores: Object.fromEntries(
        results.map(({ metric, passed, score, detail }) => [metric, { passed, score, detail }]),
      ),
    }
    await prisma.run.updateMany({ where: { jobId, sequence, trial }, data })
  }
  await prisma.$executeRaw`UPDATE "EvaluationJob" SET pins = pins - 'readingRules' - 'gradingRules', errored = 0 WHERE id = ${jobId}::uuid`
  return id
}

const comparisonOf = async (team, { id }) =>
  (await team.node(id, '... on EvaluationJob { comparison { verdict regressed improved changedPins { pin } } }'))
    .comparison

describe.each([
  ['in a file', async ({ team }) => (await team.upload('baseline.json', FILE)).id],
  ['stored', ({ run }) => storedJob(run)],
  [
    'stored and re-scored',
    async ({ team, run }) => (await team.ended((await team.act('rescoreEvaluation', await storedJob(run))).id)).id,
  ],
])('a baseline %s', (_where, baselineIn) => {
  async function against(kinds, answer = reply) {
    const parts = await setUp()
    const baseline = await baselineIn(parts)
    parts.agent.answer = answer
    const job = await parts.run(kinds, { baseline })
    return { outcome: job.gate.outcome, ...(await comparisonOf(parts.team, job)) }
  }

  test('is graded again, so that an unchanged agent has not changed', async () => {
    const result = await against(['right', 'fraction', 'list', 'arguments', 'blocks'])
    expect(result).toMatchObject({ outcome: 'PASS', verdict: 'NO_CHANGE_DETECTED', regressed: 0, improved: 0 })
    expect(result.changedPins).not.toContainEqual({ pin: 'PROFILE' })
  })

  test('still shows a real regression', async () => {
    const wrong = (...call) => ({ ...reply(...call), output: '9' })
    expect(await against(['right', 'list'], wrong)).toMatchObject({ outcome: 'FAIL', regressed: 14 })
  })

  test('cannot tell where it passed a reply that is unreadable now', async () => {
    expect(await against(['right', 'failure'])).toMatchObject({ outcome: 'UNDECIDED', regressed: 0 })
  })

  test('blocks no build for calls that it did not keep', async () => {
    expect(await against(['right', 'streamed'])).toMatchObject({ outcome: 'PASS', improved: 0 })
  })

  test('does not take a failure that it may have made for one that the agent always had', async () => {
    const wrong = (body, call) =>
      body.input.startsWith('streamed') ? { ...reply({ input: 'right' }, call), output: '9' } : reply(body, call)
    expect(await against(['right', 'streamed'], wrong)).toMatchObject({ outcome: 'UNDECIDED', regressed: 0 })
  })
})

test('tokens that 0.4.0 may have left out of its count break no tolerance', async () => {
  const { agent, run } = await setUp()
  const baseline = await storedJob(run)
  const data = { inputTokens: 100, outputTokens: 10 }
  await forge.server.services.prisma.run.updateMany({ where: { jobId: baseline.split(':')[1] }, data })
  const outcomeWith = async (usage) => {
    agent.answer = (...call) => ({ ...reply(...call), usage: { prompt_tokens: 100, ...usage } })
    return (await run(['right'], { baseline, tokensTolerance: 0.1 })).gate.outcome
  }
  expect(await outcomeWith({ completion_tokens: 10 })).toBe('PASS')
  expect(await outcomeWith({ completion_tokens: 10, total_tokens: 1010 })).toBe('UNDECIDED')
  expect(await outcomeWith({ completion_tokens: 910 })).toBe('FAIL')
})

test('a stored job keeps its grades, in whichever role it is compared', async () => {
  const { team, run } = await setUp()
  const old = { id: await storedJob(run) }
  const before = await team.runs(old.id)
  const now = await run(['right', 'fraction', 'list'])
  const items = 'regressed improved items(first: 100) { nodes { baseline { outcome } candidate { outcome } } }'
  for (const pair of [
    [old, now],
    [now, old],
  ]) {
    const {
      regressed,
      improved,
      items: { nodes },
    } = await compare(team, ...pair, items)
    const paired = nodes.filter(({ baseline, candidate }) => baseline && candidate)
    expect([regressed, improved, paired.length]).toEqual([0, 0, 21])
    expect(paired.filter(({ baseline, candidate }) => baseline.outcome !== candidate.outcome)).toEqual([])
  }
  expect(await team.runs(old.id)).toEqual(before)
  expect(before.find(({ input }) => input === 'fraction 0').outcome).toBe('PASSED')
})
