// Renders Nunjucks by walking its syntax tree. Its own engine compiles a template to JavaScript, which can run anything.
import { errorMessage } from '@broks-forge/sdk/errors'
import filters from 'nunjucks/src/filters.js'
import parser, { type Node } from 'nunjucks/src/parser.js'
import tests from 'nunjucks/src/tests.js'
import { memoize } from '../../../platform/memoize.ts'
import { LeftOver } from '../report.ts'

export type Vars = Record<string, unknown>

const MAX_STEPS = 1_000_000

const FILTERS = new Map(Object.entries({ ...filters, load: (text: unknown): unknown => JSON.parse(String(text)) }))
FILTERS.delete('random')
const TESTS = new Map(Object.entries(tests))
const FILTER_CONTEXT = { env: { opts: {}, getTest: (name: string) => TESTS.get(name) } }

/** Of texts, lists and numbers. None takes a function that a template could have, or changes its value. */
const METHODS =
  /^(to(Upper|Lower)Case|trim(Start|End)?|split|join|slice|substring|replace(All)?|includes|indexOf|(starts|ends)With|toFixed)$/

/** They are applied to any values, as JavaScript applies them. */
const OPERATORS: Record<string, (a: number, b: number) => unknown> = {
  Add: (a, b) => a + b,
  Concat: (a, b) => `${a}${b}`,
  Sub: (a, b) => a - b,
  Mul: (a, b) => a * b,
  Div: (a, b) => a / b,
  FloorDiv: (a, b) => Math.floor(a / b),
  Mod: (a, b) => a % b,
  Pow: (a, b) => a ** b,
  // oxlint-disable-next-line eqeqeq
  '==': (a, b) => a == b,
  // oxlint-disable-next-line eqeqeq
  '!=': (a, b) => a != b,
  '===': (a, b) => a === b,
  '!==': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '>': (a, b) => a > b,
  '<=': (a, b) => a <= b,
  '>=': (a, b) => a >= b,
}

/** Nunjucks writes these pairs out with no brackets, and JavaScript then groups them otherwise than its tree does. */
const REGROUPED = /^(Not Compare|Concat (Add|Sub)|Mul (Div|Mod)|Div Mod)$/

const readOwn = (holder: unknown, key: unknown): unknown =>
  holder != null && Object.hasOwn(holder, String(key)) ? (holder as Vars)[String(key)] : undefined

function listRange(...bounds: number[]) {
  const [start = 0, stop = 0, step = 1] = bounds.length === 1 ? [0, ...bounds] : bounds
  const length = Math.ceil((stop - start) / (step || 1))
  if (length > MAX_STEPS) throw new LeftOver('The template has a range that is too long.')
  return Array.from({ length }, (_, index) => start + index * (step || 1))
}

function find<Entry>(table: Map<string, Entry>, { value }: Node, what: string) {
  const entry = table.get(String(value))
  if (!entry) throw new LeftOver(`The template uses the ${what} "${String(value)}", which is not converted.`)
  return entry
}

/** `missing` gets each variable of the environment that the template reads and the config does not set. */
function interpret(root: Node, vars: Vars, env: Vars, missing: Set<string>) {
  const scopes = [new Map<string, unknown>(Object.entries({ env, ...vars })), new Map<string, unknown>()]
  const findScope = (name: string) => scopes.findLast((scope) => scope.has(name))
  let steps = 0

  const evaluateAll = ({ children }: Node) => children.map(evaluate)
  const join = (values: unknown[]) => values.map((value) => String(value ?? '')).join('')
  const toObject = ({ children }: Node) =>
    Object.fromEntries(children.map(({ key, value }) => [String(key.value), evaluate(value as Node)]))

  function loop({ arr, name, body, else_ }: Node) {
    const [source, isPair] = [evaluate(arr) || [], name.typename === 'Array']
    const entries: unknown[] = isPair ? [] : Array.from(source as unknown[])
    if (isPair) entries.push(...(Array.isArray(source) ? source : Object.entries(source)))
    const [{ length }, scope] = [entries, new Map<string, unknown>()]
    scopes.push(scope)
    const texts = entries.map((entry, at) => {
      if (!isPair) scope.set(String(name.value), entry)
      else for (const [part, { value }] of name.children.entries()) scope.set(String(value), readOwn(entry, part))
      const counts = { index: at + 1, index0: at, revindex: length - at, revindex0: length - at - 1, length }
      scope.set('loop', { ...counts, first: at === 0, last: at === length - 1 })
      return evaluate(body)
    })
    scopes.pop()
    return length === 0 && else_ ? evaluate(else_) : join(texts)
  }

  function assign({ targets, value, body }: Node) {
    const assigned = evaluate((value as Node | null) ?? body)
    for (const name of targets.map((target) => String(target.value))) {
      const scope = findScope(name)
      ;(scope && scope !== scopes[0] ? scope : scopes.at(-1))?.set(name, assigned)
    }
  }

  function call({ name, args }: Node) {
    if (name.typename === 'Symbol' && name.value === 'range') return listRange(...(evaluateAll(args) as number[]))
    const method = name.typename === 'LookupVal' ? String(evaluate(name.val)) : ''
    const holder = METHODS.test(method) ? evaluate(name.target) : undefined
    if (!(typeof holder === 'string' || typeof holder === 'number' || Array.isArray(holder)))
      throw new LeftOver('The template calls a function, and an import runs no code.')
    return Reflect.apply(Object.getPrototypeOf(holder)[method], holder, evaluateAll(args)) as unknown
  }

  function readSymbol(name: string) {
    const scope = findScope(name)
    if (!scope && name === '_conversation')
      throw new LeftOver(
        'The template reads _conversation, and is more than one list of messages that replays it. Write those tests as one item with `turns`.',
      )
    return scope?.get(name)
  }

  function lookUp({ target, val }: Node) {
    const [holder, key] = [evaluate(target), evaluate(val)]
    if (holder === env && !Object.hasOwn(env, String(key))) missing.add(String(key))
    return readOwn(holder, key)
  }

  function isIn(entry: unknown, holder: unknown) {
    if (typeof holder === 'string' || Array.isArray(holder)) return (holder as unknown[]).includes(entry)
    return Object.hasOwn(holder as object, String(entry))
  }

  const operate = (name: string, a: unknown, b: Node) => OPERATORS[name]?.(a as number, evaluate(b) as number)

  function evaluate(node: Node): unknown {
    const { typename, left, right, target } = node
    if (++steps > MAX_STEPS) throw new LeftOver('The template takes too many steps.')
    if (REGROUPED.test(`${typename} ${(right ?? target)?.typename}`))
      throw new LeftOver('The template has an expression that needs brackets to be clear.')
    switch (typename) {
      case 'Root':
      case 'NodeList':
      case 'Output':
        return join(evaluateAll(node))
      case 'TemplateData':
      case 'Literal':
        return node.value
      case 'Symbol':
        return readSymbol(String(node.value))
      case 'LookupVal':
        return lookUp(node)
      case 'Group':
        return evaluateAll(node).at(-1)
      case 'Array':
        return evaluateAll(node)
      case 'Dict':
        return toObject(node)
      case 'KeywordArgs':
        return { ...toObject(node), __keywords: true }
      case 'Capture':
        return evaluate(node.body)
      case 'If':
      case 'InlineIf':
        return evaluate(node.cond) ? evaluate(node.body) : node.else_ ? evaluate(node.else_) : ''
      case 'For':
        return loop(node)
      case 'Set':
        return assign(node)
      case 'FunCall':
        return call(node)
      case 'Filter':
        return find(FILTERS, node.name, 'filter').apply(FILTER_CONTEXT, evaluateAll(node.args) as [unknown])
      case 'Is':
        return find(TESTS, right.name ?? right, 'test')(evaluate(left), ...(right.args ? evaluateAll(right.args) : []))
      case 'In':
        return isIn(evaluate(left), evaluate(right))
      case 'And':
        return evaluate(left) && evaluate(right)
      case 'Or':
        return evaluate(left) || evaluate(right)
      case 'Not':
        return !evaluate(target)
      case 'Neg':
        return -Number(evaluate(target))
      case 'Compare':
        return node.ops.reduce((value, { type, expr }) => operate(type, value, expr), evaluate(node.expr))
      default:
        if (typename in OPERATORS) return operate(typename, evaluate(left), right)
        throw new LeftOver(`The template uses ${typename.toLowerCase()}, which is not converted.`)
    }
  }

  return String(evaluate(root))
}

const parse = memoize((source: string) => parser.parse(source))

/** `env` is the config's own. The process's is never read, so none of it can reach a file. */
export function renderTemplate(source: string, vars: Vars, env: Vars) {
  if (!/\{[{%#]|#\}/.test(source)) return source
  const missing = new Set<string>()
  let text: string
  try {
    text = interpret(parse(source), vars, env, missing)
  } catch (error) {
    throw error instanceof LeftOver ? error : new LeftOver(`The template cannot be rendered: ${errorMessage(error)}.`)
  }
  if (missing.size === 0) return text
  throw new LeftOver(`The template reads ${[...missing].join(', ')} from the environment. Make that a variable.`)
}
