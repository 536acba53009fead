// The parts of Nunjucks that compile and run no code.
declare module 'nunjucks/src/parser.js' {
  export interface Node {
    typename: string
    /** A literal's value, a symbol's name, or the node that is assigned. */
    value: unknown
    type: string
    children: Node[]
    ops: Node[]
    targets: Node[]
    else_: Node | null
    args: Node
    arr: Node
    body: Node
    cond: Node
    expr: Node
    key: Node
    left: Node
    name: Node
    right: Node
    target: Node
    val: Node
  }
  const parser: { parse(source: string): Node }
  export default parser
}

declare module 'nunjucks/src/filters.js' {
  const filters: Record<string, (...args: unknown[]) => unknown>
  export default filters
}

declare module 'nunjucks/src/tests.js' {
  const tests: Record<string, (...args: unknown[]) => unknown>
  export default tests
}
