import { writeResult } from '@broks-forge/sdk/code/write-result'
import { streamText } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { expect, test } from 'vitest'

const write = (value) => writeResult(value, { isWanted: () => true, getElapsedMs: () => 0 })

function streamThenFail(parts) {
  const stream = ReadableStream.from([...parts, { type: 'error', error: new Error('Overloaded') }])
  return streamText({ model: new MockLanguageModelV3({ doStream: { stream } }), prompt: 'Hi', onError() {} })
}

test.each([
  ['at once', []],
  [
    'half-way',
    [
      { type: 'text-start', id: 'a' },
      { type: 'text-delta', id: 'a', delta: 'The answer' },
    ],
  ],
])('a model of the AI SDK that fails %s gives no answer', async (_when, parts) => {
  await expect(write(streamThenFail(parts))).rejects.toThrow('Overloaded')
  expect(await write(streamThenFail(parts).textStream)).toEqual({ error: expect.stringContaining('.textStream') })
})

test('any other stream of text is an answer', async () => {
  expect(await write(ReadableStream.from(['a', 'b']))).toEqual({ json: '"ab"' })
})
