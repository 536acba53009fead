// Reads the variables that a function closes over. Only the inspector shows them, and it answers its own thread at once.
import { Session, type Debugger, type Runtime } from 'node:inspector'
import { runInThisContext } from 'node:vm'

export interface Closure {
  /** Innermost first, without the global one. */
  scopes: Record<string, unknown>[]
  /** What `bind` was called on, and with. */
  bound?: { target: unknown; self: unknown; args: unknown }
  isInstalled(): boolean
}

const KEY = 'broks-forge closure'

/** Values pass between the program and the inspector through `slot`. */
function openSession() {
  const session = new Session()
  session.connect()
  function post<Result>(method: string, params: object = {}) {
    let reply: { error: Error | null; result?: object } | undefined
    session.post(method, params, (error, result) => (reply = { error, result }))
    if (!reply || reply.error) throw reply?.error ?? new Error(`The inspector did not answer ${method}.`)
    return reply.result as Result
  }
  // Under Jest, `globalThis` is a sandbox's, which the inspector does not look in.
  const main = runInThisContext('globalThis') as Record<string, unknown>
  const slot: { value?: unknown } = (main[KEY] = {})
  const { objectId } = post<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression: `this['${KEY}']` }).result
  delete main[KEY]
  const callOnSlot = (functionDeclaration: string, ...args: Runtime.CallArgument[]) =>
    post<Runtime.CallFunctionOnReturnType>('Runtime.callFunctionOn', { objectId, functionDeclaration, arguments: args })
  return { session, post, slot, callOnSlot }
}

export function withClosures<Result>(work: (readClosure: (fn: object) => Closure) => Result) {
  const { session, post, slot, callOnSlot } = openSession()
  const urls = new Map<string, string>()

  function findUrl({ scriptId }: Debugger.Location) {
    if (urls.size === 0) {
      session.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url))
      post('Debugger.enable')
    }
    return urls.get(scriptId) ?? ''
  }

  function readClosure(fn: object): Closure {
    slot.value = fn
    const { objectId } = callOnSlot('function () { return this.value }').result
    const { internalProperties = [] } = post<Runtime.GetPropertiesReturnType>('Runtime.getProperties', {
      objectId,
      ownProperties: true,
    })
    const find = (name: string) => internalProperties.find((property) => property.name === `[[${name}]]`)?.value
    function read(name: string) {
      const remote = find(name)
      if (!remote?.objectId) return remote?.value as unknown
      callOnSlot('function (value) { this.value = value }', { objectId: remote.objectId })
      return slot.value
    }
    const scopes = Array.from((read('Scopes') ?? []) as { description: string; object: Record<string, unknown> }[])
    const location = find('FunctionLocation')?.value as Debugger.Location | undefined
    const target = read('TargetFunction')
    return {
      scopes: scopes.filter(({ description }) => description !== 'Global').map(({ object }) => object),
      bound: target ? { target, self: read('BoundThis'), args: Array.from(read('BoundArgs') as unknown[]) } : undefined,
      isInstalled: () => !location || /^node:|[/\\]node_modules[/\\]/.test(findUrl(location)),
    }
  }

  try {
    return work(readClosure)
  } finally {
    session.disconnect()
  }
}
