import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { deriveBlame } from '../../src/record/blame/derive-blame.ts'
import {
  findActivatingDecision,
  describeDecision,
  deriveDecisions,
} from '../../src/record/decisions/derive-decisions.ts'
import {
  countWithinBudget,
  findPrecedentCandidates,
  countCandidates,
  findTopCandidates,
  rankPrecedents,
  findRecovery,
} from '../../src/record/precedents/derive-precedents.ts'
import { deriveTimeline } from '../../src/record/decisions/decisions.ts'

/** A step is the number of the version to point to, or `flip` to archive or restore. Each takes a millisecond. */
function logOf(steps, reasons = {}) {
  let [active, isArchived] = [null, false]
  const idOf = (number) => number && `v${number}`
  return steps.map((step, at) => {
    const [from, isFlip] = [active, step === 'flip']
    if (isFlip) isArchived = !isArchived
    else active = step
    const kind = isFlip ? (isArchived ? 'DEPRECATION' : 'RESTORATION') : step < from ? 'ROLLBACK' : 'PROMOTION'
    return {
      kind,
      artifactKind: 'PROMPT',
      artifactId: 'p',
      fromVersionId: kind === 'RESTORATION' ? null : idOf(from),
      toVersionId: kind === 'DEPRECATION' ? null : idOf(active),
      versionNumber: active,
      versionNotes: active === 3 ? '' : `notes ${active}`,
      reason: reasons[at] ?? null,
      createdAt: new Date(at),
    }
  })
}

const anySteps = fc.array(fc.constantFrom(1, 2, 3, 'flip'), { maxLength: 20 }).map((steps) => [1, ...steps])

describe('decisions', () => {
  const decisions = deriveDecisions(logOf([1, 2, 1, 'flip', 'flip', 3, 3, 'flip'], { 1: ' Cheaper.\n' }))

  test('each move has an id, a rationale and a successor', () => {
    const rows = decisions.map((d) => [
      d.publicId,
      describeDecision(d),
      d.rationale,
      d.replacedVersionId,
      decisions.indexOf(d.replacedBy),
    ])
    expect(rows).toEqual([
      ['decision:prompt-version:v1', 'Created v1', 'notes 1', null, 1],
      ['decision:prompt-version:v2', 'Promoted v2', ' Cheaper.\n', 'v1', 2],
      ['decision:prompt-version:v1:2', 'Rolled back to v1', null, 'v2', 5],
      ['decision:archive:prompt:p', 'Archived', null, null, 4],
      ['decision:restore:prompt:p', 'Restored', null, null, 7],
      ['decision:prompt-version:v3', 'Promoted v3', null, 'v1', -1],
      ['decision:prompt-version:v3:2', 'Named a baseline for v3', null, null, -1],
      ['decision:archive:prompt:p:2', 'Archived', null, null, -1],
    ])
  })

  test.each([
    ['v1', 1, 0],
    ['v1', 2, 2],
    ['v3', 0, 5],
    ['v3', 7, 5],
    ['v9', 7, -1],
  ])('behind %s at time %i is decision %i', (versionId, at, index) => {
    expect(decisions.indexOf(findActivatingDecision(decisions, versionId, new Date(at)))).toBe(index)
  })

  test('ids are distinct, and no later move changes one', () => {
    const ids = (steps) => deriveDecisions(logOf(steps)).map(({ publicId }) => publicId)
    fc.assert(
      fc.property(anySteps, fc.nat(20), (steps, cut) => {
        expect(new Set(ids(steps)).size).toBe(steps.length)
        expect(ids(steps.slice(0, cut))).toEqual(ids(steps).slice(0, cut))
      }),
    )
  })

  test('the promotions that stand are of the active version', () => {
    fc.assert(
      fc.property(anySteps, (steps) => {
        const standing = deriveDecisions(logOf(steps)).filter((d) => !d.replacedBy && d.publicId.includes('-version'))
        expect([...new Set(standing.map(({ versionNumber }) => versionNumber))]).toEqual([steps.findLast(Number)])
      }),
    )
  })
})

describe('a timeline', () => {
  const versions = [0, 1, 1].map((at, index) => ({ id: `v${index + 1}`, createdAt: new Date(at) }))

  test('a version comes before a decision of the same moment, and each diff has its start', () => {
    const entries = deriveTimeline(versions, deriveDecisions(logOf([1, 3, 1])))
    expect(entries.map(({ decision, fromVersionId, versionId }) => [decision?.kind, fromVersionId, versionId])).toEqual(
      [
        ['ROLLBACK', 'v3', 'v1'],
        ['PROMOTION', 'v1', 'v3'],
        [undefined, 'v2', 'v3'],
        [undefined, 'v1', 'v2'],
        ['PROMOTION', null, 'v1'],
        [undefined, null, 'v1'],
      ],
    )
  })

  test('it holds everything once, newest first', () => {
    fc.assert(
      fc.property(anySteps, (steps) => {
        const decisions = deriveDecisions(logOf(steps))
        const entries = deriveTimeline(versions, decisions)
        expect(entries.flatMap(({ decision }) => decision ?? [])).toEqual(decisions.toReversed())
        expect(entries.map(({ at }) => +at)).toEqual(
          [...versions, ...decisions].map(({ createdAt }) => +createdAt).sort((a, b) => b - a),
        )
      }),
    )
  })
})

describe('precedents', () => {
  const facts = (id, at, [AGENT, PROMPT, DATASET], cause = 'x', rest = {}) => ({
    id,
    at,
    artifacts: { AGENT, PROMPT: PROMPT === '-' ? null : PROMPT, DATASET },
    runs: 10,
    isTroubled: cause !== null,
    isSettled: true,
    cause: cause && { key: cause },
    ...rest,
  })
  const subject = facts('m', 10, 'a-d')

  test('they are earlier, troubled and share something, which having no prompt is not', () => {
    const others = [
      facts('agent', 1, 'a-e'),
      facts('both', 2, 'apd'),
      facts('other cause', 9, 'b-d', 'y'),
      facts('l', 10, 'a-d'),
      facts('n', 10, 'a-d'),
      facts('stranger', 3, 'b-e'),
      facts('fine', 4, 'a-d', null),
      facts('later', 11, 'a-d'),
      subject,
    ]
    expect(findPrecedentCandidates(subject, others).map(({ earlier, shares }) => [earlier.id, ...shares])).toEqual([
      ['l', 'AGENT', 'DATASET'],
      ['both', 'AGENT', 'DATASET'],
      ['agent', 'AGENT'],
      ['other cause', 'DATASET'],
    ])
  })

  test('the first few and the counts are those of the whole list', () => {
    const name = fc.constantFrom('a', 'b')
    const anyFacts = fc.record({
      artifacts: fc.record({ AGENT: name, PROMPT: fc.option(name), DATASET: name }),
      isTroubled: fc.boolean(),
      cause: fc.option(fc.record({ key: name })),
    })
    fc.assert(
      fc.property(
        fc.array(anyFacts, { minLength: 1, maxLength: 80, size: 'max' }),
        fc.nat(),
        fc.nat(12),
        (drawn, pick, most) => {
          const jobs = drawn.map((job, at) => ({ ...job, id: `${at + 100}`, at: at >> 1 })).reverse()
          const job = jobs[pick % jobs.length]
          const neighbours = Object.fromEntries(
            Object.entries(job.artifacts).map(([kind, id]) => [
              kind,
              jobs.filter(({ artifacts }) => id && artifacts[kind] === id),
            ]),
          )
          const all = findPrecedentCandidates(job, jobs)
          expect(findTopCandidates(job, neighbours, most)).toEqual(all.slice(0, most))
          expect(countCandidates(job, neighbours)).toEqual({
            count: all.length,
            alike: all.filter(({ hasSameCause }) => hasSameCause).length,
          })
        },
      ),
      { seed: 20270101 },
    )
  })

  test('they rank by cause, then failing items, then recency', () => {
    const rows = fc.array(fc.tuple(fc.boolean(), fc.option(fc.nat(3))))
    fc.assert(
      fc.property(rows, (drawn) => {
        const all = drawn.map(([hasSameCause, sharedFailures], at) => ({
          hasSameCause,
          sharedFailures,
          earlier: { at },
        }))
        const score = ({ hasSameCause, sharedFailures, earlier }) =>
          hasSameCause * 1e6 + sharedFailures * 1e3 + earlier.at
        expect(rankPrecedents(all)).toEqual(all.toSorted((a, b) => score(b) - score(a)))
      }),
    )
  })

  test.each([
    [[], 0],
    [Array(60).fill(10), 50],
    [Array(5).fill(100_000), 3],
    [[1_000_000, 10], 1],
  ])('the budget for reading runs, case %#', (sizes, count) => {
    expect(countWithinBudget(sizes.map((runs) => ({ earlier: { runs } })))).toBe(count)
  })

  test('the next untroubled job of the same agent and dataset resolves one', () => {
    const others = [
      facts('later still', 16, 'a-d', null),
      facts('before', 9, 'a-d', null),
      facts('troubled', 11, 'a-d'),
      facts('other dataset', 12, 'a-e', null),
      facts('other agent', 13, 'b-d', null),
      facts('cancelled', 14, 'a-d', null, { isSettled: false }),
    ]
    expect(findRecovery(subject, [...others, facts('next', 15, 'apd', null)]).id).toBe('next')
    expect(findRecovery(subject, others.slice(1))).toBeUndefined()
  })
})

describe('blame', () => {
  /** A job is its setup's letter and its trials: + passed, - failed, ! errored, ? unscored. */
  const historyOf = (text) =>
    text.split(' ').map(([setup, ...trials], jobId) => {
      const count = (mark) => trials.filter((trial) => trial === mark).length
      return { jobId: String(jobId), setup, passed: count('+'), failed: count('-'), errored: count('!') }
    })

  test.each([
    ['a?', 'UNMEASURED'],
    ['a+ b+', 'PASSING'],
    ['a- b!', 'NEVER_PASSED'],
    ['a- b+', 'FIXED'],
    ['a+ b- c-', 'BROKEN', '0', '1'],
    ['a+ b? c!', 'PASSING'],
    ['a+ b! c-', 'BROKEN', '0', '2'],
    ['a! a!', 'UNMEASURED'],
    ['a+ b- a+', 'FIXED', '0', '1'],
    ['a+ b- c+ d- d-', 'BROKEN', '2', '3'],
    ['a+ a-', 'FLAKY'],
    ['a+ b+-', 'FLAKY'],
    ['a+ b- b+', 'FLAKY'],
    ['a- a+ b-', 'FLAKY'],
    ['a+ a- b+', 'FIXED'],
  ])('%s is %s', (text, ...expected) => {
    const { status, lastPassed, broke } = deriveBlame(historyOf(text))
    expect([status, lastPassed?.jobId, broke?.jobId].filter(Boolean)).toEqual(expected)
  })

  test('it can stop at a job, though a later flip still shows that job to be flaky', () => {
    expect(deriveBlame(historyOf('a+ b- c+'), '1').status).toBe('BROKEN')
    expect(deriveBlame(historyOf('a+ b- b+'), '1').status).toBe('FLAKY')
  })

  test('only a change between a setup that always passed and one that never did is blamed', () => {
    const entry = fc.tuple(fc.constantFrom(...'abcdefgh'), fc.constantFrom('+', '+', '-', '!', '?', '+-'))
    fc.assert(
      fc.property(fc.array(entry, { minLength: 1, maxLength: 6 }), (entries) => {
        const history = historyOf(entries.map((parts) => parts.join('')).join(' '))
        const { status, lastPassed, broke } = deriveBlame(history)
        expect(status === 'BROKEN' && !broke).toBe(false)
        const under = (blamed) => history.filter(({ setup }) => setup === blamed?.setup)
        expect(under(lastPassed).some(({ failed }) => failed > 0)).toBe(false)
        expect(under(broke).some(({ passed }) => passed > 0)).toBe(false)
      }),
    )
  })
})
