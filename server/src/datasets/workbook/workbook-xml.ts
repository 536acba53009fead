// The XML parts of a workbook. Names come without their namespace prefix, which each writer chooses for itself.
import { decode, Parser } from 'saxen'

export type XmlAttributes = Partial<Record<string, string>>

interface Listeners {
  open?(name: string, attributes: () => XmlAttributes): unknown
  /** `takeText` gives the value and the text runs read since it was last called, less any phonetic guide. */
  close?(name: string, takeText: () => string): unknown
}

const localName = (name: string) => name.slice(name.indexOf(':') + 1)

/** saxen would cut a reference such as `&#128512;` to 16 bits. */
const decodeEntities = (text: string) =>
  text.replace(/&(?:#(x?[\da-f]+)|\w+);/gi, (entity, code?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : decode(entity),
  )

/** Excel writes a control character as `_x000D_`. */
const unescapeControls = (text: string) =>
  text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)))

export const isTrue = (flag: string | undefined) => flag === '1' || flag === 'true'

/** Throws for XML that is not well formed. A part that is missing has no elements. */
export function walkXml(xml: Buffer | undefined, { open, close }: Listeners) {
  if (!xml) return
  let [text, isText, isPhonetic] = ['', false, false]
  function takeText() {
    const taken = unescapeControls(text)
    text = ''
    return taken
  }
  const parser = new Parser()
  parser.on('openTag', (tag, attributes) => {
    const name = localName(tag)
    isPhonetic ||= name === 'rPh'
    // Of a cell that has both a value and an inline string, the string counts.
    if (name === 'is') text = ''
    isText = name === 'v' || (name === 't' && !isPhonetic)
    open?.(name, attributes)
  })
  parser.on('text', (raw) => isText && (text += decodeEntities(raw)))
  parser.on('cdata', (raw) => isText && (text += raw))
  parser.on('closeTag', (tag) => {
    const name = localName(tag)
    isPhonetic &&= name !== 'rPh'
    isText = false
    close?.(name, takeText)
  })
  parser.parse(new TextDecoder().decode(xml))
}

/** The attributes of each element with one of these names, and the name of its `parent`. */
export function findElements(xml: Buffer | undefined, ...names: string[]) {
  const found: XmlAttributes[] = []
  const ancestors: string[] = []
  walkXml(xml, {
    open(name, attributes) {
      if (names.includes(name)) {
        const decoded = Object.entries(attributes()).map(([key, raw = '']) => [
          localName(key),
          unescapeControls(decodeEntities(raw)),
        ])
        found.push({ ...Object.fromEntries(decoded), parent: ancestors.at(-1) })
      }
      ancestors.push(name)
    },
    close: () => ancestors.pop(),
  })
  return found
}
