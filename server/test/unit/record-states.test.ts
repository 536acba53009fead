import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { judgeGate } from '../../src/comparisons/gate/gate.ts'
import { deriveClaim, deriveStanding } from '../../src/record/claims/derive-claim.ts'
import { assessVersion } from '../../src/record/states/derive-state.ts'
import { assessJob, deriveJobCause } from '../../src/record/states/job-state.ts'
import { byWorstState, confidenceForItems } from '../../src/record/vocabulary.ts'
import { anyJob, cellsOf, judgedJob as job } from '../support/judged-job.ts'

const floor = (minPassRate) => ({ gate: { minPassRate } })
const metricFloor = (minPassRate) => ({ gate: { metricFloors: [{ metric: 'Right', minPassRate }] } })

describe("a job's state", () => {
  test.each([
    ['all passed', job(10), 'HEALTHY', 'SUPPORTS', false],
    ['at its floor', job(8, 2, 0, 0, floor(0.8)), 'HEALTHY', 'SUPPORTS', false],
    ['under its floor', job(7, 3, 0, 0, floor(0.8)), 'FAILED', 'CONTRADICTS', true],
    ['under half, over a low floor', job(3, 7, 0, 0, floor(0.2)), 'HEALTHY', 'SUPPORTS', false],
    ["under a metric's floor", job(7, 3, 0, 0, metricFloor(0.8)), 'FAILED', 'CONTRADICTS', true],
    ["under half, over a metric's floor", job(3, 7, 0, 0, metricFloor(0.2)), 'HEALTHY', 'SUPPORTS', false],
    ['half, with no floor', job(5, 5), 'ATTENTION', 'INCONCLUSIVE', false],
    ['under half, with no floor', job(4, 6), 'FAILED', 'CONTRADICTS', true],
    ['under half, like its baseline', job(4, 6, 0, 0, { cells: cellsOf(4, 0) }), 'HEALTHY', 'SUPPORTS', false],
    ['regressed', job(90, 10, 0, 0, { cells: cellsOf(90, 10) }), 'FAILED', 'CONTRADICTS', true],
    ['a drop that may be noise', job(18, 2, 0, 0, { cells: cellsOf(18, 2) }), 'ATTENTION', 'INCONCLUSIVE', false],
    ['a fifth errored, gate passed', job(8, 0, 2, 0, floor(0.5)), 'FAILED', 'CONTRADICTS', true],
    ['fewer errored, gate passed', job(9, 0, 2, 0, floor(0.5)), 'ATTENTION', 'SUPPORTS', true],
    ['an unscored run, gate passed', job(9, 0, 0, 1, floor(0.5)), 'ATTENTION', 'SUPPORTS', false],
    ['unscored runs could tip it', job(5, 0, 0, 5, floor(0.9)), 'ATTENTION', 'INCONCLUSIVE', false],
    ['nothing scored', job(0, 0, 0, 5), 'ATTENTION', 'INCONCLUSIVE', false],
    ['over a ceiling', job(10, 0, 0, 0, { gate: { maxP95LatencyMs: 1 } }), 'ATTENTION', 'INCONCLUSIVE', false],
    ['failed', job(3, 0, 0, 0, { status: 'FAILED' }), 'FAILED', 'CONTRADICTS', true],
    ['cancelled', job(0, 9, 0, 0, { status: 'CANCELLED' }), 'UNKNOWN', 'INCONCLUSIVE', false],
    ['cancelled after errors', job(0, 0, 9, 0, { status: 'CANCELLED' }), 'UNKNOWN', 'INCONCLUSIVE', true],
    ['running', job(9, 0, 0, 0, { status: 'RUNNING', summary: null }), 'UNKNOWN', 'INCONCLUSIVE', false],
  ])('%s', (_name, row, state, stance, isTroubled) => {
    expect(assessJob(row)).toMatchObject({ state, stance, isTroubled })
  })

  test('its stance and its trouble follow from it, and it always has a reason', () => {
    fc.assert(
      fc.property(anyJob, (row) => {
        const { state, stance, isTroubled, reason } = assessJob(row)
        const passed = judgeGate(row).outcome === 'PASS'
        expect(stance).toBe(state === 'FAILED' ? 'CONTRADICTS' : passed ? 'SUPPORTS' : 'INCONCLUSIVE')
        expect(isTroubled).toBe(state === 'FAILED' || row.errored > 0)
        expect(state === 'HEALTHY').toBe(stance === 'SUPPORTS' && row.errored + row.unscored === 0)
        expect(state === 'UNKNOWN').toBe(['CANCELLED', 'RUNNING'].includes(row.status))
        expect(reason).toMatch(/\.$/)
      }),
    )
  })

  test.each([
    [job(10), undefined],
    [job(2, 8), 'answers failed the metric “Right”'],
    [job(5, 0, 5, 0, { errorClass: 'OTHER_HTTP' }), 'calls failed: other HTTP'],
    [job(2, 17, 1), 'answers failed the metric “Right”'],
    [job(16, 3, 1, 0, floor(0.5)), 'calls failed: server error'],
    [job(0, 0, 5, 0, { status: 'FAILED', stopCause: 'CALLS_FAILED' }), 'calls failed: server error'],
    [job(3, 1, 0, 0, { status: 'FAILED', stopCause: 'COST_LIMIT' }), 'stopped: cost limit'],
  ])('cause %#', (row, words) => expect(deriveJobCause(row)?.words).toBe(words))
})

const [GOOD, SO_SO, BAD] = [job(10), job(7, 3), job(1, 9)]
const on = (datasetId, row, rest = {}) => ({
  job: row,
  datasetId,
  datasetName: datasetId,
  isDatasetInUse: true,
  ranWithCandidate: false,
  ...rest,
})
const [CANDIDATE, RETIRED] = [{ ranWithCandidate: true }, { isDatasetInUse: false }]
const assess = (newest, kind = 'AGENT', isLive = true) => assessVersion({ kind, isLive, newest })

describe("a version's state", () => {
  test.each([
    ['active and unmeasured', [], 'RISK', 'UNMEASURED'],
    ['healthy everywhere', [on('a', GOOD), on('b', GOOD)], 'HEALTHY', 'SUPPORTED'],
    ['the worst counts', [on('a', GOOD), on('b', BAD), on('c', SO_SO)], 'FAILED', 'CONTRADICTED'],
    ['neither', [on('a', GOOD), on('c', SO_SO)], 'ATTENTION', 'INCONCLUSIVE'],
    ['a candidate does not count against it', [on('a', BAD, CANDIDATE), on('a', GOOD)], 'HEALTHY', 'SUPPORTED'],
    ['nor when it is the only job', [on('a', BAD, CANDIDATE)], 'RISK', 'UNMEASURED'],
    ['a healthy candidate says nothing of what is live', [on('a', GOOD, CANDIDATE)], 'RISK', 'UNMEASURED'],
    ['and hides no failure', [on('a', GOOD, CANDIDATE), on('a', BAD)], 'FAILED', 'CONTRADICTED'],
    ['a retired dataset gives way', [on('a', BAD, RETIRED), on('b', GOOD)], 'HEALTHY', 'SUPPORTED'],
    ['unless there is no other', [on('a', BAD, RETIRED)], 'FAILED', 'CONTRADICTED'],
  ])('%s', (_name, newest, state, standing) => {
    expect([assess(newest).state, deriveStanding(assess(newest))]).toEqual([state, standing])
  })

  test('a healthy job beside a candidate speaks for a version that is not live', () =>
    expect(assess([on('a', GOOD, CANDIDATE)], 'AGENT', false).state).toBe('HEALTHY'))

  test('what is not measured and not active is UNKNOWN', () => {
    expect(assess([], 'PROMPT', false).state).toBe('UNKNOWN')
  })

  test.each(['DATASET', 'PROFILE'])('no agent lowers the state or the standing of a %s', (kind) => {
    fc.assert(
      fc.property(anyJob, (row) => {
        const assessment = assess([on('a', { ...row, status: 'COMPLETED' })], kind)
        expect([assessment.state, deriveStanding(assessment)]).toEqual(
          row.unscored > 0 ? ['ATTENTION', 'INCONCLUSIVE'] : ['HEALTHY', 'SUPPORTED'],
        )
      }),
    )
  })

  test('it is the gravest of its datasets, and jobs beside candidates never change that', () => {
    const ended = fc.array(
      anyJob.filter(({ status }) => ['COMPLETED', 'FAILED'].includes(status)),
      { minLength: 1, maxLength: 4 },
    )
    fc.assert(
      fc.property(ended, ended, (own, others) => {
        const newest = [
          ...others.map((row, at) => on(`d${at}`, row, CANDIDATE)),
          ...own.map((row, at) => on(`d${at}`, row)),
        ]
        expect(assess(newest).state).toBe(own.map(assessJob).sort(byWorstState)[0].state)
      }),
    )
  })
})

describe('a claim', () => {
  test.each([
    [[], 'Nothing is known of what bot v2 achieves.', 'UNKNOWN', null],
    [[on('a', GOOD)], 'bot v2 passes 100% (10 of 10; 95% interval 72.2% to 100%) on a.', 'DERIVED', 'LOW'],
    [[on('a', job(0, 0, 40, 0, { status: 'FAILED' }))], 'bot v2 could not finish on a.', 'DERIVED', 'MEDIUM'],
    [
      [...'abcde'].map((name) => on(name, job(40))),
      expect.stringMatching(/on c and has results on 2 more\.$/),
      'DERIVED',
      'HIGH',
    ],
  ])('%#', (newest, statement, basis, confidence) => {
    expect(deriveClaim('bot v2', assess(newest))).toMatchObject({ statement, basis, confidence })
  })

  test('confidence goes by items', () => {
    expect([0, 29, 30, 199, 200].map(confidenceForItems)).toEqual(['LOW', 'LOW', 'MEDIUM', 'MEDIUM', 'HIGH'])
  })
})
