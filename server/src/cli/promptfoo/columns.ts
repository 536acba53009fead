// The columns of the cases that an import writes.
import type { Case } from './config/tests.ts'
import { createNamer } from './names.ts'

/** Forge tells columns apart by their letters and digits alone. */
const fold = (name: string) =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '')

/** A variable of such a name would be taken for something else. */
const RESERVED = /^(id|input|expected|checks?|turns?|goals?|model|parameters|run)$/

export class Columns {
  /** Each variable's column. */
  readonly vars = new Map<string, string>()
  readonly #name = createNamer('_', fold)
  readonly #own = new Map<string, string>()
  readonly #cases: Case[]

  constructor(cases: Case[]) {
    this.#cases = cases
    for (const name of new Set(cases.flatMap(({ vars }) => Object.keys(vars)))) {
      const plain = name
        .replace(/[^\p{L}\p{N}_ -]/gu, '_')
        .replace(/^[_\s]+/, '')
        .trim()
        .slice(0, 100)
      this.vars.set(name, this.#name(RESERVED.test(fold(plain)) || !fold(plain) ? `var_${plain}` : plain))
    }
  }

  /** A column of the import's own, under a name that no variable has. */
  claim(name: string) {
    if (!this.#own.has(name)) this.#own.set(name, this.#name(name))
    return this.#own.get(name) as string
  }

  /** `steps` lead into the variable's value. */
  toPlaceholder(name: string, steps = '') {
    const lacking = this.#cases.filter(({ vars }) => vars[name] == null).length
    return lacking === this.#cases.length ? '' : `{{${this.vars.get(name)}${steps}${lacking > 0 ? '?' : ''}}}`
  }

  /** A request's body would get null for a value that is missing, where promptfoo sends an empty text. */
  toBodyPlaceholder(name: string) {
    if (this.vars.has(name)) for (const { vars } of this.#cases) vars[name] ??= ''
    return this.toPlaceholder(name)
  }

  toCells({ vars }: Case): Record<string, unknown> {
    return Object.fromEntries(Object.entries(vars).map(([name, value]) => [this.vars.get(name), value]))
  }
}
