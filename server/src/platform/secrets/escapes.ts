// The ways in which a program may escape a text that it quotes.
export interface Escaping {
  pattern: RegExp
  decode: (escape: string) => string
}

const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' }
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }

/** JSON, and the string literals of Python and JavaScript. */
export const BACKSLASHES: Escaping = {
  pattern: /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'\\/nrtbf])/g,
  decode: (escape) =>
    escape.length > 2
      ? String.fromCharCode(parseInt(escape.slice(2), 16))
      : (CONTROLS[escape.slice(1)] ?? escape.slice(1)),
}

export const HTML: Escaping = {
  pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,6}|#[xX][\da-fA-F]{1,5});/g,
  decode: (escape) => ENTITIES[escape.slice(1, -1)] ?? String.fromCodePoint(Number(`0${escape.slice(2, -1)}`)),
}

export const PERCENT: Escaping = {
  // One character of UTF-8.
  pattern: /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi,
  decode: (escape) => Buffer.from(escape.replaceAll('%', ''), 'hex').toString(),
}

export const unescapeText = (text: string, { pattern, decode }: Escaping) => text.replace(pattern, decode)

/** Replaces each part of the text that reads `wanted` once it is unescaped. The rest keeps its escapes. */
export function replaceEscaped(text: string, escaping: Escaping, wanted: string[], replacement: string) {
  let plain = unescapeText(text, escaping)
  if (plain === text) return text
  for (const each of wanted) {
    if (!plain.includes(each)) continue
    const escapes = text.matchAll(escaping.pattern)
    let [next, shift] = [escapes.next().value, 0]
    /** Takes places in `plain`, in rising order. */
    function inText(at: number) {
      for (; next && next.index - shift < at; next = escapes.next().value)
        shift += next[0].length - escaping.decode(next[0]).length
      return at + shift
    }
    let [result, end] = ['', 0]
    for (let at = plain.indexOf(each); at >= 0; at = plain.indexOf(each, at + each.length)) {
      result += text.slice(end, inText(at)) + replacement
      end = inText(at + each.length)
    }
    text = result + text.slice(end)
    plain = unescapeText(text, escaping)
  }
  return text
}
