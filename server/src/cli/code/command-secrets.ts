// The secrets in a command's words. They reach its process, and neither the server nor the hash.
import { badInput } from '@broks-forge/sdk/errors'
import { SECRET_MARK_PATTERN, stripSecretMarks } from '@broks-forge/sdk/template'
import { hasValue, splitSecrets, toRedactorEntries, UNFINISHED_MARK } from '../../platform/secrets/inline-secrets.ts'
import { createQueryKeyTest, NO_VALUE } from '../../platform/secrets/key-names.ts'
import { createRedactor, SECRET_MASK } from '../../platform/secrets/redact.ts'

const MARK = new RegExp(SECRET_MARK_PATTERN, 'gs')
const FLAG = /^--?([\w-]+)$/
const ASSIGNMENT = /^-{0,2}([\w.-]+)=(.+)$/s
/** The same two inside a word, such as a shell's script. */
const IN_SCRIPT = /(?<=^|\s)(?=(?:--?([\w-]+) +(?!-)|-{0,2}([\w.-]+)=)(?:"([^"]+)"|'([^']+)'|([^\s"';|&]+)))/g
const VARIABLE = /\$\{(\w+)\}/g

const isKeyInQuery = createQueryKeyTest('')

/** `--code` takes a program, and a shell's `$NAME` only names a key. */
const isKey = (name = '', value = '') =>
  !/^code$/i.test(name) && !NO_VALUE.test(value) && !/^\$\{?\w+\}?$/.test(value) && isKeyInQuery(name, value)

function findSecrets(given: string, previous: string, written: string) {
  const word = stripSecretMarks(given)
  const named = [
    [word.startsWith('-') ? undefined : FLAG.exec(previous)?.[1], word],
    ASSIGNMENT.exec(word)?.slice(1) ?? [],
    ...[...word.matchAll(IN_SCRIPT)].map((match) => match.slice(1).filter(Boolean)),
    ...[...written.matchAll(VARIABLE)].map(([, name = '']) => [name, process.env[name]]),
  ]
  const { secrets } = splitSecrets({ parameters: { word: given } })
  return [
    ...named.flatMap(([name, value = '']) => (isKey(name, value) ? value : [])),
    ...secrets.filter(hasValue).map(({ value }) => value),
  ].sort((a, b) => b.length - a.length)
}

/** `written` are the words before the file's variables were filled in. */
export function splitCommand(given: string[], written = given) {
  const secrets = given.map((word, index) => findSecrets(word, given[index - 1] ?? '', written[index] ?? word))
  const mask = (word: string, index: number) =>
    (secrets[index] ?? []).reduce((text, value) => text.replaceAll(value, SECRET_MASK), word.replace(MARK, SECRET_MASK))
  const masked = given.map(mask)
  if (masked.some((word) => UNFINISHED_MARK.test(word)))
    throw badInput('command has a mark that is not whole. Write a secret as {{secret:VALUE}}, in one word.')
  const slot = { metric: '', origin: '', place: 'command', name: '' }
  return {
    /** What is run. */
    words: given.map(stripSecretMarks),
    /** What is hashed. */
    masked,
    /** What the server is told. */
    shown: written.map(mask),
    redact: createRedactor(toRedactorEntries(secrets.flat().map((value) => ({ ...slot, value })))),
  }
}
