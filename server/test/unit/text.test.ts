import { truncate, formatQuotedList } from '@broks-forge/sdk/format'
import { escapeLike, findNearest, slugify, splitSearch, toStorableText } from '@broks-forge/sdk/text'
import { expect, test } from 'vitest'

test('a NUL and a lone surrogate become visible', () => {
  expect(toStorableText('a\0b\ud800🙂')).toBe('a␀b\ufffd🙂')
})

test('clipping leaves no half of a character', () => {
  expect([truncate('ab', 2), truncate('abc', 2), truncate('a🙂', 2)]).toEqual(['ab', 'ab…', 'a\ufffd…'])
})

test('slugs keep the letters of any script', () => {
  expect([' Refund_Bot v2!', 'हिन्दी बॉट', '--'].map(slugify)).toEqual(['refund-bot-v2', 'हिन्दी-बॉट', ''])
})

test('messages list and suggest', () => {
  expect(formatQuotedList(Array.from({ length: 23 }, String))).toMatch(/ and 3 more$/)
  expect(findNearest('TIMEOUT', ['trials', 'timeoutMs'])).toBe('timeoutMs')
})

test('a search term has no wildcard', () => {
  expect(escapeLike('5%_\\')).toBe('5\\%\\_\\\\')
})

test('a search is split into words and quoted phrases, and a stray quote is ignored', () => {
  expect(splitSearch(` bot "refund desk" “v2 only” "" it's 5"`)).toEqual(['bot', 'refund desk', 'v2 only', "it's", '5'])
})
