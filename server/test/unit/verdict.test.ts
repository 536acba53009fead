import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { seeded } from '../../bench/simulations.ts'
import { combineChecks } from '../../src/comparisons/gate/checks.ts'
import { computeFindings } from '../../src/comparisons/findings.ts'
import { findRegressedSlices } from '../../src/evaluations/pairing/slices.ts'
import { classifyItemChange, computeEffect, WHOLE_JOBS } from '../../src/evaluations/pairing/verdict.ts'
import { formatCellKey, toCell } from '../../src/evaluations/pairing/cells.ts'
import { amounts, cells, tally, trials } from '../support/tallies.ts'

function judge(items, { rules = {}, unfinished = null, stoppedEarly = false, isImported = false, ...rest } = {}) {
  const findings = computeFindings(tally(items, rest), { unfinished, stoppedEarly, isImported }, rules)
  return { ...findings, ...combineChecks(findings.checks) }
}

const DROP = { 'P>F': 10, 'P>P': 10 }
const unfinished = 'The candidate was cancelled, so runs are missing.'

test.each([
  ['no shared item', {}, { apart: { ADDED: 5, REMOVED: 5 }, unfinished }, 'NOT_COMPARABLE UNDECIDED', /share no item/],
  ['other expected values', {}, { apart: { EXPECTED_CHANGED: 5 } }, 'NOT_COMPARABLE UNDECIDED', /another expected/],
  ['other metrics', DROP, { mismatch: 'METRICS', unfinished }, 'NOT_COMPARABLE UNDECIDED', /different metrics/],
  ['another judge', DROP, { mismatch: 'JUDGE_MODEL' }, 'NOT_COMPARABLE UNDECIDED', /different judge models/],
  ['an unfinished job', DROP, { unfinished }, 'INCOMPLETE UNDECIDED', /was cancelled/],
  ['a job not begun', {}, { unfinished, apart: { NOT_RUN: 5, ADDED: 1 } }, 'INCOMPLETE UNDECIDED', /was cancelled/],
  ['nothing scored', { 'P>U': 20 }, {}, 'INCOMPLETE UNDECIDED', /^20 unscored runs could change/],
  ['unscored runs that matter', { 'P>P': 94, 'P>U': 6 }, {}, 'INCOMPLETE UNDECIDED', /6 unscored runs/],
  ['unscored runs in the baseline', { 'P>F': 5, 'U>F': 1, 'P>P': 200 }, {}, 'INCOMPLETE UNDECIDED', /1 unscored run /],
  ['a baseline to re-score', { 'U>P': 6, 'P>P': 14 }, {}, 'INCOMPLETE UNDECIDED', /all in the baseline.*promote/],
  ['both to re-score', { 'U>P': 6, 'P>U': 2 }, {}, 'INCOMPLETE UNDECIDED', /^8 unscored.*, 6 in the baseline/],
  ['a file with other metrics', DROP, { mismatch: 'METRICS', isImported: true }, 'NOT_COMPARABLE UNDECIDED', /Export/],
  ['flaky items', { 'PPF>PFF': 20 }, {}, 'REGRESSED FAIL', /0 got worse and 0 better, beside 20 flaky/],
  ['more trials of an equal agent', { 'P>PPPPF': 8, 'P>PPPPP': 42 }, {}, 'NO_CHANGE_DETECTED PASS', /fell by 3.2/],
  ['fewer trials of an equal agent', { 'PPPPF>P': 8, 'PPPPP>P': 42 }, {}, 'NO_CHANGE_DETECTED PASS', /rose by 3.2/],
  ['more trials of a worse agent', { 'P>FFFFF': 6, 'P>PPPPP': 44 }, {}, 'REGRESSED FAIL', /p = 0.031/],
  ['unscored runs that do not', { ...DROP, 'P>U': 3 }, {}, 'REGRESSED FAIL', /fell by 50 points/],
  ['a small, sure drop', { 'P>F': 6, 'P>P': 994 }, {}, 'REGRESSED FAIL', /6 got worse and 0 better/],
  ['a sure gain', { 'F>P': 6, 'P>P': 14 }, { rules: { strict: true } }, 'IMPROVED PASS', /rose by 30 points/],
  [
    'a drop of just the margin',
    { 'P>F': 1, 'P>P': 19 },
    {},
    'INCONCLUSIVE UNDECIDED',
    /About 193 items would settle it with 80% power/,
  ],
  ['a drop under it', { 'P>F': 1, 'P>P': 20 }, {}, 'NO_CHANGE_DETECTED PASS', /up to 19 points cannot be ruled/],
  ['a wider margin', { 'P>F': 1, 'P>P': 19 }, { rules: { margin: 0.1 } }, 'NO_CHANGE_DETECTED PASS', /No change/],
  ['an unsure gain', { 'F>P': 5, 'P>P': 15 }, {}, 'NO_CHANGE_DETECTED PASS', /rose by 25 points/],
  ['no drop and no margin', { 'P>P': 20 }, { rules: { margin: 0 } }, 'NO_CHANGE_DETECTED PASS', /stayed at 100%/],
  ['strict on few items', { 'P>P': 53 }, { rules: { strict: true } }, 'NO_CHANGE_DETECTED UNDECIDED', /must rule out/],
  ['strict on enough', { 'P>P': 54 }, { rules: { strict: true } }, 'NO_CHANGE_DETECTED PASS', /No change/],
  ['items left out', DROP, { apart: { ADDED: 1, EXPECTED_CHANGED: 2 } }, 'REGRESSED FAIL', /Left out: 3 items/],
  ['an early stop', DROP, { stoppedEarly: true, apart: { NOT_RUN: 80 } }, 'REGRESSED FAIL', /80 items still/],
])('the verdict on %s', (_name, items, settings, expected, reason) => {
  const { verdict, outcome, reasons } = judge(items, settings)
  expect([`${verdict} ${outcome}`, reasons[0]]).toEqual([expected, expect.stringMatching(reason)])
})

test("an item's trials are averaged first, so five of them are no more items than one", () => {
  expect(judge({ 'PPPPP>FFFFF': 5, 'PPPPP>PPPPP': 15 })).toMatchObject({ pValue: 0.0625, delta: -0.25, items: 20 })
  expect(judge({ 'P>PPPF': 1, 'F>PFFF': 1 })).toMatchObject({ delta: 0, baselineRate: 0.5, candidateRate: 0.5 })
})

test.each([
  [20, 0.9, 1, 3],
  [50, 0.97, 1, 5],
  [100, 0.99, 1, 10],
  [50, 0.03, 5, 1],
])('%i items that pass %f of the time regress from %i to %i trials in at most 5% of jobs', (items, chance, ...both) => {
  const random = seeded(items)
  const side = (length) => Array.from({ length }, () => (random() < chance ? 'P' : 'F')).join('')
  const jobs = Array.from({ length: 400 }, () => judge(Array.from({ length: items }, () => both.map(side).join('>'))))
  expect(jobs.filter(({ verdict }) => verdict === 'REGRESSED').length).toBeLessThanOrEqual(20)
})

test.each([
  ['P', 'F', 'REGRESSED'],
  ['PP', 'PF', 'REGRESSED'],
  ['PF', 'FF', 'REGRESSED'],
  ['PF', 'PP', 'IMPROVED'],
  ['PPF', 'PFF', 'FLAKY'],
  ['PF', 'PF', 'FLAKY'],
  ['PU', 'PP', 'UNCHANGED'],
  ['F', 'FF', 'UNCHANGED'],
  ['P', 'U', 'UNSCORED'],
])('an item that went from %s to %s is %s', (before, after, change) => {
  expect(classifyItemChange(trials(before), trials(after))).toBe(change)
})

test.each(['P', 'F', 'U'])('100 trials of %s survive their letters', (letter) => {
  const [cell] = cells([`${letter.repeat(100)}>UFP`])
  const [before, after] = formatCellKey(cell).split('>')
  expect(after).toBe('PFU')
  expect(toCell({ before, after, items: 1 })).toEqual(cell)
})

test.each([
  [{ 'P>F': 2, 'F>P': 30 }, 2, 'PASS'],
  [{ 'P>F': 2, 'F>P': 30 }, 1, 'FAIL'],
  [{ 'P>F': 1, 'P>U': 1, 'F>P': 30 }, 1, 'UNDECIDED'],
  [{ 'P>F': 2, 'P>U': 1, 'F>P': 30 }, 1, 'FAIL'],
  [{ 'PPF>PFF': 1, 'FFF>PPP': 30 }, 0, 'PASS'],
])('%j with maxRegressed %i is %s', (items, maxRegressed, outcome) => {
  expect(judge(items, { rules: { maxRegressed } })).toMatchObject({ verdict: 'IMPROVED', outcome })
})

test('a decided gate stays so however its unscored runs would have turned out', () => {
  // In lower case, a trial that was not scored.
  const trial = fc.constantFrom(...'PPPPPPPFFFFFFFpf')
  const jobs = fc.integer({ min: 1, max: 3 }).chain((length) => {
    const side = fc.array(trial, { minLength: length, maxLength: length }).map((all) => all.join(''))
    const item = fc.tuple(side, side).map((sides) => sides.join('>'))
    return fc.dictionary(item, fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 40 })), { minKeys: 1, maxKeys: 6 })
  })
  const anyRules = fc.record({ strict: fc.boolean(), maxRegressed: fc.nat(20) }, { requiredKeys: [] })
  let decided = 0
  fc.assert(
    fc.property(jobs, anyRules, (items, rules) => {
      const list = Object.entries(items).flatMap(([item, count]) => Array(count).fill(item))
      const [seen, known] = [(item) => item.replace(/[pf]/g, 'U'), (item) => item.toUpperCase()].map((read) =>
        judge(list.map(read), { rules }),
      )
      expect([known.outcome, 'UNDECIDED']).toContain(seen.outcome)
      expect([known.verdict, 'INCOMPLETE']).toContain(seen.verdict)
      if (seen.outcome !== 'UNDECIDED' && /[pf]/.test(list.join())) decided++
    }),
    { numRuns: 1000 },
  )
  expect(decided).toBeGreaterThan(100)
})

test.each([
  ['far worse, but not named', amounts(20, 100, 200), undefined, true, 'PASS'],
  ['far worse', amounts(20, 100, 200), 0.1, true, 'FAIL'],
  ['worse by just the tolerance', amounts(20, 0.1, 0.11), 0.1, false, 'PASS'],
  ['worse at all', amounts(20, 100, 101), 0, true, 'FAIL'],
  ['worse than nothing', amounts(20, 0, 1), 5, true, 'FAIL'],
  ['better', amounts(20, 200, 100), 0, false, 'PASS'],
  ['worse on one item', { n: 20, before: 2000, sum: 900, squares: 900 ** 2, changed: 1 }, 0.1, false, 'UNDECIDED'],
  ['never reported', amounts(0, 0, 0), 0.1, false, 'UNDECIDED'],
  ['partly reported', amounts(10, 100, 100), 0.1, false, 'UNDECIDED'],
  ['partly reported, and far worse', amounts(10, 100, 200), 0.1, true, 'FAIL'],
])('a cost that is %s', (_name, COST, costTolerance, breached, outcome) => {
  const found = judge({ 'P>P': 20 }, { measures: { COST }, rules: { costTolerance } })
  expect([found.amounts[1].breached, found.outcome]).toEqual([breached, outcome])
})

describe('slices', () => {
  const topics = (groups) => {
    const slices = Object.entries(groups).map(([value, items]) => ({
      column: 'topic',
      value,
      rows: cells(items).map((cell) => {
        const [before, after] = formatCellKey(cell).split('>')
        return { before, after, items: cell.items }
      }),
    }))
    return findRegressedSlices(
      Object.values(groups).flatMap((items) => cells(items)),
      slices,
    )
  }
  const usual = { 'P>P': 48, 'P>F': 1, 'F>P': 1 }

  test('a planted one is found', () => {
    expect(topics({ billing: usual, refunds: { 'P>P': 38, 'P>F': 12 }, shipping: usual })).toMatchObject([
      { value: 'refunds', items: 50, regressed: 12, improved: 0, delta: -0.24 },
    ])
  })

  test.each([
    ['is only noisy', { a: usual, b: usual, c: { 'P>P': 26, 'P>F': 12, 'F>P': 12 } }],
    ['only had more to lose', { a: { 'F>F': 200, 'P>P': 8, 'P>F': 2 }, b: { 'P>P': 80, 'P>F': 20 } }],
    ['is everything', { a: { 'P>P': 20, 'P>F': 20 } }],
  ])('none is named that %s', (_name, groups) => {
    expect(topics(groups)).toEqual([])
  })

  test('regressions that fall evenly over 20 slices are said to gather in at most 5% of comparisons', () => {
    const random = seeded(1)
    function slice(_, value) {
      const worse = Array.from({ length: 30 }, random).filter((chance) => chance < 0.2).length
      return [value, { 'P>F': worse, 'P>P': 30 - worse }]
    }
    const alarms = Array.from({ length: 1000 }, () => topics(Object.fromEntries(Array.from({ length: 20 }, slice))))
    expect(alarms.filter((found) => found.length > 0).length).toBeLessThanOrEqual(50)
  })
})

test.each([
  [{ 'P>F': 1, 'P>P': 19 }, undefined],
  [{ 'P>F': 12, 'F>P': 5, 'P>P': 43 }, undefined],
  [{ 'PP>FF': 3, 'PP>PF': 1, 'PP>PP': 36 }, undefined],
  [{ 'PPP>F': 3, 'PPF>P': 4, 'PPF>F': 2, 'PPP>P': 31 }, undefined],
  [{ 'P>PF': 8, 'P>PP': 52 }, undefined],
  [
    { 'P>PPF': 11, 'P>PPP': 49 },
    { trials: 3, maxTrials: 3 },
  ],
])('the items said to settle %j find its drop four times in five, and half as many do not', (items, rounds) => {
  const [seen, options, random] = [cells(items), { ...WHOLE_JOBS, margin: 0.05, rounds }, seeded(1)]
  const pool = seen.flatMap((cell, index) => Array(cell.items).fill(index))
  function simulatePower(size) {
    let found = 0
    for (let job = 0; job < 1000; job++) {
      const drawn = seen.map((cell) => ({ ...cell, items: 0 }))
      for (let item = 0; item < size; item++) drawn[pool[Math.floor(random() * pool.length)]].items++
      if (
        computeEffect(
          drawn.filter((cell) => cell.items > 0),
          options,
        ).verdict === 'REGRESSED'
      )
        found++
    }
    return found / 1000
  }
  const { itemsToSettle } = computeEffect(seen, options)
  expect(simulatePower(itemsToSettle)).toBeGreaterThan(0.78)
  expect(simulatePower(itemsToSettle / 2)).toBeLessThan(0.6)
})
