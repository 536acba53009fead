import { clip, quoteList } from '@broks-forge/sdk/format'
import { likeLiteral, nearest, slugOf, storable } from '@broks-forge/sdk/text'
import { expect, test } from 'vitest'

test('a NUL and a lone surrogate become visible', () => {
  expect(storable('a\0b\ud800🙂')).toBe('a␀b\ufffd🙂')
})

test('clipping leaves no half of a character', () => {
  expect([clip('ab', 2), clip('abc', 2), clip('a🙂', 2)]).toEqual(['ab', 'ab…', 'a\ufffd…'])
})

test('slugs keep the letters of any script', () => {
  expect([' Refund_Bot v2!', 'हिन्दी बॉट', '--'].map(slugOf)).toEqual(['refund-bot-v2', 'हिन्दी-बॉट', ''])
})

test('messages list and suggest', () => {
  expect(quoteList(Array.from({ length: 23 }, String))).toMatch(/ and 3 more$/)
  expect(nearest('TIMEOUT', ['trials', 'timeoutMs'])).toBe('timeoutMs')
})

test('a search term has no wildcard', () => {
  expect(likeLiteral('5%_\\')).toBe('5\\%\\_\\\\')
})
