import { expect, test, vi } from 'vitest'
import { splitCommand } from '../../src/cli/code/command-secrets.ts'

const ISSUED = `sk-${'aB3'.repeat(10)}`

test.for([
  [['--api-key', 'X'], 'hunter-two'],
  [['--token=X'], 'hunter-two'],
  [['env', 'KEY=X'], 'hunter2-22'],
  [['sh', '-c', 'ask --password "X" --brief'], 'hunter two'],
  [['-H', 'Authorization: Bearer X'], 'a1b2c3d4e5f6g7'],
  [['postgres://me:X@db/app'], 'hunter-two'],
  [['X'], ISSUED],
])('a key in %j is run, and neither shown nor hashed', ([[...template], key]) => {
  const fill = (value) => ['ask', ...template.map((word) => word.replace('X', value))]
  const { words, masked, shown, redact } = splitCommand(fill(key))
  expect([words, masked, shown, redact(`got ${key}`)]).toEqual([
    fill(key),
    fill('[secret]'),
    fill('[secret]'),
    'got [secret]',
  ])
})

test('ordinary words stay, and variables are shown by their names', () => {
  const plain = ['ask', '--max-tokens', '100', '--code', 'print(1 + 1)', '--password', '--brief', 'ask --token $TOKEN']
  expect(splitCommand(plain)).toMatchObject({ words: plain, masked: plain, shown: plain })
  vi.stubEnv('MY_API_KEY', 'first')
  const written = ['${MODEL}', '${MY_API_KEY}', 'a{{secret:${B}}}']
  expect(splitCommand(['small', 'first', 'a{{secret:second}}'], written)).toMatchObject({
    words: ['small', 'first', 'asecond'],
    masked: ['small', '[secret]', 'a[secret]'],
    shown: ['${MODEL}', '${MY_API_KEY}', 'a[secret]'],
  })
  vi.unstubAllEnvs()
  expect(() => splitCommand(['{{secret:a}'])).toThrow('not whole')
})
