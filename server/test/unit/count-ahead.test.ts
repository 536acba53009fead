import { expect, test } from 'vitest'
import { refuseTooManyLines } from '../../src/datasets/formats/count-ahead.ts'

async function* repeated(head, line, times) {
  yield head
  for (let left = times; left > 0; left -= 10_000) yield line.repeat(Math.min(left, 10_000))
}

test.each([
  ['one item too many', 'input\n', '"a, b"\n', 1_000_001, 2, true, true],
  ['the limit under a title', 'Cases\ninput,n\n', 'a,1\n', 1_000_000, 3, true, false],
  ['blank rows', 'input,n\n', 'a,1\n,\n', 600_000, 2, true, false],
  ['values of two lines', 'input\n', '"a\nb"\n', 600_000, 2, true, false],
  ['JSON Lines past the limit', '', '{"input":"a"}\n', 1_000_001, 1, false, true],
  ['indented JSON', '[\n', '{\n"input":"a"\n},\n', 600_000, 2, false, false],
])('%s', async (_name, head, line, times, firstLine, isTable, isRefused) => {
  const outcome = await refuseTooManyLines(repeated(head, line, times), firstLine, isTable).catch((error) => error.code)
  expect(outcome === 'TOO_LARGE').toBe(isRefused)
})
