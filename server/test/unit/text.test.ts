import { clip, percent, plural, quoteList } from '@broks-forge/sdk/format'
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

test('a share is never rounded to none or all', () => {
  expect([0, 0.0001, 0.3472, 0.9999, 1].map(percent)).toEqual(['0%', '<0.1%', '34.7%', '>99.9%', '100%'])
})

test('messages count, list and suggest', () => {
  expect([plural(1, 'item'), plural(1_234_567, 'item')]).toEqual(['1 item', '1,234,567 items'])
  expect(quoteList(Array.from({ length: 23 }, String))).toMatch(/ and 3 more$/)
  expect(nearest('TIMEOUT', ['trials', 'timeoutMs'])).toBe('timeoutMs')
})

test('a search term has no wildcard', () => {
  expect(likeLiteral('5%_\\')).toBe('5\\%\\_\\\\')
})
