import { expect, test } from 'vitest'
import { diffFields } from '../../src/versions/diff.ts'

const METRICS = {
  a: { label: 'a', type: 'CONTAINS', value: 'x' },
  b: { label: 'b', type: 'LENGTH', max: 5 },
  B: { label: 'b', type: 'LENGTH', max: 9 },
  r: { label: 'r', type: 'LENGTH', max: 5 },
  c: { label: 'c', type: 'NON_EMPTY' },
}

const profile = (letters) => ({ metrics: [...letters].map((letter) => METRICS[letter]) })

test.each([
  ['abc', 'abc', []],
  ['abc', 'bca', ['a metrics[2].position 1 3']],
  ['abc', 'cab', ['c metrics[0].position 3 1']],
  ['abc', 'Bca', ['a metrics[2].position 1 3', 'b metrics[0].max 5 9']],
  ['abc', 'arc', ['r metrics[1].label b r']],
  ['ab', 'cab', ['c metrics[0].label null c', 'c metrics[0].type null NON_EMPTY']],
  ['cab', 'ab', ['c metrics[2].label c null', 'c metrics[2].type NON_EMPTY null']],
  ['', 'c', ['c metrics[0].label null c', 'c metrics[0].type null NON_EMPTY']],
])('from the metrics %j to %j', (earlier, later, changes) => {
  expect(
    diffFields(profile(earlier), profile(later)).map(
      ({ metric, path, before, after }) => `${metric} ${path} ${before} ${after}`,
    ),
  ).toEqual(changes)
})
