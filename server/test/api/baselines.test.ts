import fs from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { builds, compare, comparisonOf, exportOf, FINDINGS, range } from '../support/builds.ts'
import { COLUMNS, useForge } from '../support/forge.ts'
import { echoItems, never } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'

const forge = useForge()

const gate = { baseline: 'active' }
const BAD = range(0, 10)

const baselineOf = async (team, job) => (await comparisonOf(team, job, 'baseline { id }'))?.baseline.id

describe('baseline: active', () => {
  async function history() {
    const setUp = await builds(forge)
    const { team, run } = setUp
    return {
      ...setUp,
      /** The baseline that a new build gets. */
      found: async (settings?) => baselineOf(team, await run({ label: 'candidate', gate, ...settings })),
      promote: (job) => team.act('promoteVersion', job.agentVersion.id),
    }
  }

  test('a first run is undecided unless the floor may decide, and a bad build never turns green', async () => {
    const { team, run } = await history()
    const first = await run({ gate, wrong: [19] })
    expect(first.gate).toEqual({
      outcome: 'UNDECIDED',
      reasons: [expect.stringMatching(/--allow-missing-baseline/), COLUMNS],
    })
    for (const label of [undefined, undefined, 'next', 'next']) {
      const job = await run({ label, gate, wrong: BAD })
      expect([job.gate.outcome, await baselineOf(team, job)]).toEqual(['FAIL', first.id])
    }
    expect([(await team.job(first.id)).gate, await comparisonOf(team, first)]).toEqual([first.gate, null])
    const allowed = { ...gate, allowMissingBaseline: true, failFast: true, minPassRate: 0.5 }
    expect((await run({ name: 'other', wrong: BAD, gate: allowed })).gate.outcome).toBe('PASS')
  })

  test('it is the job named at the promotion, else the last before it, else the first after it', async () => {
    const { team, run, found, promote } = await history()
    const first = await run({ label: 'a' })
    const again = await run({ label: 'a' })
    const [older, newer] = [await run({ label: 'b', wrong: BAD }), await run({ label: 'b', wrong: BAD })]
    const fixed = await run({ label: 'c', gate })
    expect(await found()).toBe(first.id)
    await promote(older)
    await run({ label: 'b' })
    expect([newer.gate.outcome, await found()]).toEqual(['FAIL', newer.id])
    await team.act('promoteEvaluation', older.id)
    expect(await found()).toBe(older.id)
    await promote(first)
    expect([await found(), await baselineOf(team, fixed)]).toEqual([again.id, first.id])
  })

  test('it skips a job that was cancelled, errored in a fifth of its calls, or is not comparable', async () => {
    const { team, run, start, found } = await history()
    await team.act('cancelEvaluation', (await start({ answer: never })).id)
    await run({ broken: range(0, 4) })
    await run({ metrics: [{ type: 'CONTAINS' }] })
    await run({ items: [{ input: 'x', expected: 'x' }] })
    expect(await found()).toBeUndefined()
    const usable = await run({ broken: range(0, 3) })
    expect(await found({ items: echoItems(25) })).toBe(usable.id)
    expect(await found({ metrics: [{ type: 'EXACT_MATCH', caseSensitive: true }] })).toBeUndefined()
  })

  test('it follows the active prompt version too', async () => {
    const { team, run, found } = await history()
    await run()
    const [first, second] = [await run({ template: '{{input}}' }), await run({ template: '{{input}} ' })]
    expect(await found({ template: ' {{input}}' })).toBe(first.id)
    await team.act('promoteVersion', second.promptVersion.id)
    expect(await found({ template: ' {{input}}' })).toBe(second.id)
  })

  test('before the promotion, a job on the same dataset comes first', async () => {
    const { run, found, promote } = await history()
    await run({ label: 'a' })
    const whole = await run({ label: 'b' })
    await run({ label: 'b', items: echoItems(2), datasetName: 'smoke' })
    await promote(whole)
    expect(await found()).toBe(whole.id)
  })

  test('a job with another model counts only for the same model, or when it was named', async () => {
    const { team, run, found } = await history()
    const large = await run({ model: 'large' })
    const plain = await run()
    const all = async () => [await found(), await found({ model: 'large' }), await found({ model: 'small' })]
    expect(await all()).toEqual([plain.id, large.id, plain.id])
    await team.act('promoteEvaluation', large.id)
    expect(await all()).toEqual([large.id, large.id, large.id])
  })
})

describe("a job's id", () => {
  test('must be of a whole job in the same project', async () => {
    const [{ team, start }, other] = [await builds(forge), await builds(forge)]
    const { id } = await start({ answer: never })
    await expect(start({ answer: never, gate: { baseline: id } })).rejects.toMatchObject({ code: 'CONFLICT' })
    await team.act('cancelEvaluation', id)
    await expect(start({ gate: { baseline: id } })).rejects.toThrow(/this one is cancelled/)
    await expect(start({ gate: { baseline: (await other.run()).id } })).rejects.toThrow(/in another project/)
  })

  test("of someone's private agent is not found, and its items are not shown", async () => {
    const { team, agent, run } = await builds(forge)
    const secret = await run({ name: 'secret' })
    const open = await run({ wrong: BAD, gate: { baseline: secret.id } })
    await team.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
    await team.run(
      `mutation { approveTarget(organizationId: "${team.organization}", origin: "${agent.url}") { __typename } }`,
    )
    const member = await team.key('MEMBER')
    const notFound = { code: 'NOT_FOUND' }
    await expect(member.start({ url: agent.url, gate: { baseline: secret.id } })).rejects.toMatchObject(notFound)
    await expect(compare(member, secret, open)).rejects.toMatchObject(notFound)
    expect([await comparisonOf(member, open), (await member.job(open.id)).gate.outcome]).toEqual([null, 'FAIL'])
    for (const format of ['json', 'html', 'markdown', 'junit'])
      expect(await exportOf(member, open, format)).toSatisfy(
        (text) => text.includes('FAIL') && !text.includes('secret v1'),
      )
    expect(await baselineOf(team, open)).toBe(secret.id)
  })

  test('gives its figures only to those who can see its agent', async () => {
    const { team, run } = await builds(forge)
    const secret = await run({ name: 'secret', wrong: [19] })
    const open = await run({ wrong: BAD, gate: { baseline: secret.id, maxRegressed: 0, latencyTolerance: 1000 } })
    const own = await run({ wrong: [19] })
    const next = await run({ wrong: BAD, gate: { baseline: own.id } })
    await team.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
    const member = await team.key('MEMBER')
    const SAID = '... on EvaluationJob { stateReason gate { outcome reasons } rootCause { headline } }'
    const FIGURES = /from 95%|fell by|went from/

    const said = await member.node(open.id, SAID)
    expect(said.gate).toEqual({
      outcome: 'FAIL',
      reasons: [
        'Against its baseline, the verdict is regressed.',
        'Regressed items: not met.',
        'Latency against the baseline: met.',
        COLUMNS,
      ],
    })
    expect(said.stateReason).toBe(said.gate.reasons[0])
    for (const format of ['json', 'html', 'markdown', 'junit']) {
      expect(await exportOf(member, open, format)).not.toMatch(FIGURES)
      expect(await exportOf(team, open, format)).toMatch(FIGURES)
    }
    expect((await team.node(open.id, SAID)).gate.reasons[0]).toMatch(FIGURES)
    expect((await member.node(next.id, SAID)).stateReason).toMatch(FIGURES)
  })
})

test('a regression against a file has a root cause, which says what its figure counts', async () => {
  const { team, run } = await builds(forge)
  const before = await run({ broken: [19] })
  const baseline = (await team.upload('a.json', await exportOf(team, before))).id
  const after = await run({ label: 'next', wrong: range(0, 10), broken: [19], gate: { baseline } })
  const fields = 'rootCause { findings { explanation references { kind title } } }'
  const { findings } = (await comparisonOf(team, after, fields)).rootCause
  expect(findings[0].explanation).toMatch(/The pass rate fell by 50 points/)
  const ofJobs = (await compare(team, before, after, fields)).rootCause.findings
  expect(ofJobs[0].explanation).toMatch(/Counting answers alone, the pass rate fell by 52.6 points/)
})

test.each(['job', 'file', 'active'])('a retry and a re-score keep a baseline given as %s', async (kind) => {
  const { team, agent, run } = await builds(forge)
  const before = await run()
  const given = {
    job: before.id,
    active: 'active',
    file: (await team.upload('a.json', await exportOf(team, before))).id,
  }
  const after = await run({ label: 'next', broken: BAD, gate: { baseline: given[kind] } })
  const rescored = await team.ended((await team.act('rescoreEvaluation', after.id)).id)
  agent.answer = ({ input }) => ({ output: input })
  const retried = await team.ended((await team.act('retryErrors', after.id)).id)
  expect([after, rescored, retried].map((job) => job.gate.outcome)).toEqual(['FAIL', 'FAIL', 'PASS'])
  expect(await baselineOf(team, retried)).toBe(await baselineOf(team, after))
})

describe('a file', () => {
  const elsewhere = useForge()
  const SIDE =
    'sequence input expected passed failed unscored outcome output error latencyMs results { metric passed score detail }'
  const EVERYTHING = `${FINDINGS} items { nodes { kind baseline { ${SIDE} } candidate { ${SIDE} } } }`
  const uploaded = async (team, body) => ({ baseline: (await team.upload('main.json', body)).id })

  test.each([
    ['the same', (items) => items],
    ['changed', (items) => [{ ...items[0], expected: 'x' }, ...items.slice(2).reverse(), { input: 'new' }]],
  ])('gives the same comparison as its job, on %s items', async (_name, edit) => {
    const { team, run } = await builds(forge)
    const items = [...echoItems(20), { input: 'é😀\n"99"' }, { input: { n: [1.5] }, expected: { n: 2 } }]
    const usage = { prompt_tokens: 3, completion_tokens: 4, cost: 0.000123 }
    const before = await run({ items, trials: 2, wrong: [1, 2], broken: [3], usage })
    const after = await run({
      items: edit(items),
      label: 'next',
      wrong: range(2, 14),
      usage,
      gate: await uploaded(team, await exportOf(team, before)),
    })
    const comparison = await comparisonOf(team, after, EVERYTHING)
    expect(comparison.verdict).toBe('REGRESSED')
    const rounded = (value) => JSON.stringify(value, (_key, x) => (typeof x === 'number' ? Number(x.toFixed(9)) : x), 1)
    expect(rounded(comparison)).toBe(rounded(await compare(team, before, after, EVERYTHING)))
  })

  test('is marked as imported, stored once, and is never a job or the active baseline', async () => {
    const [there, { team, run }] = [await builds(forge), await builds(forge)]
    const text = await exportOf(there.team, await there.run())
    const first = await run({ gate: await uploaded(team, text), broken: BAD })
    const { baseline } = await comparisonOf(team, first, 'baseline { id name isImported fileName job { id } }')
    expect(baseline).toMatchObject({ name: 'bot v1', isImported: true, fileName: 'main.json', job: null })
    expect(await baselineOf(team, await run({ gate: await uploaded(team, text), broken: BAD }))).toBe(baseline.id)
    expect((await compare(team, baseline, first)).verdict).toBe('REGRESSED')
    expect(await baselineOf(team, await run({ gate }))).toBeUndefined()
    const { evaluationJobs } = await team.node(team.project, '... on Project { evaluationJobs { totalCount } }')
    expect(evaluationJobs.totalCount).toBe(3)
    await expect(there.start({ gate: { baseline: baseline.id } })).rejects.toMatchObject({ code: 'NOT_FOUND' })
  })

  test('works on another install, whose judge has another id, and keeps its unscored runs', async () => {
    const judge = await mockProvider({
      chat({ messages }, { response }) {
        const { content } = messages.at(-1)
        return content.includes('unsure')
          ? refuse(response, 500, 'Down')
          : `{"score":${content.includes('not item') ? 0 : 1}}`
      },
    })
    const judged = {
      items: [...echoItems(20), { input: 'unsure' }],
      providers: [{ name: 'judge', type: 'CUSTOM', url: judge.url, model: 'small', apiKey: 'secret-of-the-judge' }],
      metrics: [{ type: 'LLM_JUDGE', provider: 'judge' }],
    }
    const [here, there] = [await builds(forge), await builds(elsewhere)]
    const agent = { headers: [{ name: 'X-Token', value: 'secret-of-the-agent' }] }
    const text = await exportOf(here.team, await here.run({ ...judged, agent }))
    expect(text).not.toContain('secret-of')
    const after = await there.run({ ...judged, agent, wrong: BAD, gate: await uploaded(there.team, text) })
    expect(await comparisonOf(there.team, after)).toMatchObject({
      verdict: 'REGRESSED',
      regressed: 10,
      unscored: 1,
      metrics: [{ regressed: 10, unscored: 1 }],
      changedPins: [{ pin: 'AGENT', fields: [{ path: 'url' }] }],
    })
  })

  // The fixture is what formatVersion 1 wrote. Never make it again: files like it are in users' repositories.
  describe('of format version 1', () => {
    const text = fs.readFileSync(new URL('../fixtures/job-export-v1.json', import.meta.url), 'utf8')
    const items = [
      { id: 'a', input: 'item-0', expected: 'item-0', topic: 'refunds' },
      { input: 'item-1', expected: 'item-1', topic: 'billing' },
      { input: 'item-1', expected: 'item-1', topic: 'café' },
      { input: 'item-2', expected: 'item-2', topic: 'billing' },
      { input: 'item-3', topic: 'billing' },
    ]
    function edited(change) {
      const file = JSON.parse(text)
      change(file)
      return JSON.stringify(file)
    }
    const reversed = (_key, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value

    test.each([
      ['as written', text],
      ['with its date in another zone', edited((file) => (file.job.completedAt = '2027-01-01T09:22:46+05:30'))],
      [
        'indented, with a BOM and CRLF',
        `\uFEFF${JSON.stringify(JSON.parse(text), null, 2)}\n`.replaceAll('\n', '\r\n'),
      ],
      ['with its keys in another order', JSON.stringify(JSON.parse(text, reversed))],
      ['with its runs in another order, and more keys', edited((file) => (file.runs.reverse(), (file.note = {})))],
    ])('is read %s', async (_name, body) => {
      const { team, run } = await builds(forge)
      const usage = { prompt_tokens: 10, completion_tokens: 5, cost: 0.002 }
      const after = await run({ items: items.toReversed(), wrong: [0], usage, gate: await uploaded(team, body) })
      const comparison = await comparisonOf(team, after, EVERYTHING)
      expect(comparison.items.nodes.map(({ kind, baseline }) => [kind, baseline.sequence, baseline.output])).toEqual([
        ['REGRESSED', 1, 'item-0'],
        ['IMPROVED', 4, 'not item-2'],
        ['UNSCORED', 5, null],
        ['UNCHANGED', 3, 'item-1'],
        ['UNCHANGED', 2, 'item-1'],
      ])
      expect(comparison).toMatchObject({
        verdict: 'NO_CHANGE_DETECTED',
        metrics: [{ compared: 5 }, { compared: 4 }],
        measures: [{ compared: 4 }, { baselineMean: expect.closeTo(0.002, 9) }, { baselineMean: 15 }],
      })
    })

    test('that was cut down to fewer items by hand is compared on those', async () => {
      const { team, run } = await builds(forge)
      const body = edited((file) => {
        file.runs = file.runs.filter(({ sequence }) => sequence <= 2)
        file.pins.dataset.itemCount = 2
      })
      const after = await run({ items, gate: { ...(await uploaded(team, body)), failFast: true } })
      expect([after.summary.total, await comparisonOf(team, after)]).toMatchObject([5, { compared: 2, added: 3 }])
    })

    describe('is refused', () => {
      let team
      beforeAll(async () => void (team = await forge.tenant()))

      test.each([
        ['empty', '', /It is empty/],
        ['cut short', text.slice(0, -40), /stops before its end/],
        ['cut within a character', Buffer.from(text).subarray(0, Buffer.from(text).indexOf('é') + 1), /stops before/],
        [
          'as JSON Lines',
          JSON.parse(text)
            .runs.map((run) => JSON.stringify(run))
            .join('\n'),
          /not one JSON document.*--format json/,
        ],
        ['twice over', text + text, /not one JSON document/],
        ['as an error page', '<html>502</html>', /not one JSON document/],
        ['as the output of --json', '{"id":"evaluation:1","status":"COMPLETED"}', /not the JSON export of a job/],
        ['as a list', '[{"format":1}]', /not the JSON export of a job/],
        ['in UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le'), /Save it as UTF-8/],
        ['from a newer Forge', edited((file) => (file.formatVersion = 2)), /newer Forge/],
        ['without a version', edited((file) => delete file.formatVersion), /formatVersion/],
        ['of a cancelled job', edited((file) => (file.job.status = 'CANCELLED')), /was cancelled/],
        ['of a job that stopped early', edited((file) => (file.job.stoppedEarly = true)), /stopped early/],
        ['without pins', edited((file) => delete file.pins), /pins/],
        ['without runs', edited((file) => delete file.runs), /holds 0 of its job's 10 runs/],
        ['with a run less', edited((file) => file.runs.pop()), /holds 9 of its job's 10 runs/],
        ['with a run twice', edited((file) => file.runs.push(file.runs[0])), /a run twice/],
        ['with a run too many', edited((file) => (file.runs[1].trial = 3)), /run 2 is of an item or a trial/],
        ['with an unknown outcome', edited((file) => (file.runs[2].outcome = 'OK')), /run 3 is not as Forge.*outcome/],
      ])('%s, and nothing is stored', async (_name, body, message) => {
        const starting = team.start({ url: 'http://127.0.0.1:1/', items, gate: await uploaded(team, body) })
        await expect(starting).rejects.toMatchObject({ code: 'BAD_INPUT', message: expect.stringMatching(message) })
        await expect(starting).rejects.toThrow(/^main\.json cannot be the baseline/)
        const where = { projectId: team.project.split(':')[1] }
        expect(await forge.server.services.prisma.importedBaseline.count({ where })).toBe(0)
      })
    })
  })
})
