// What a command may call on this machine: the agents and scorers of its own file, and nothing that a server names.
import path from 'node:path'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { PinnedCode } from '@broks-forge/sdk/client/operations'
import type { CodeRole, LocalCode } from '@broks-forge/sdk/code/local-code'
import { badInput } from '@broks-forge/sdk/errors'
import { addAuthHeader } from '@broks-forge/sdk/schema/auth'
import type { FileAgent } from '@broks-forge/sdk/schema/forge-file'
import type { MetricInput } from '@broks-forge/sdk/schema/metric'
import { stripSecretMarks } from '@broks-forge/sdk/template'
import { FairQueue } from '../../platform/concurrency/fair-queue.ts'
import { maskSecrets } from '../../platform/secrets/inline-secrets.ts'
import { splitCommand } from '../code/command-secrets.ts'
import { callScorer, createCodeAnswerer, type Answerer } from './call-code.ts'
import { loadPinnedCode } from './pinned-code.ts'
import { serveJob } from './serve-job.ts'

interface LocalTarget {
  role: CodeRole
  /** An agent's name, or a metric's label. */
  name: string | undefined
  /** The hash of its code, or its URL as the server shows it. */
  identity: string
  answer: Answerer
  code?: LocalCode
  start(): Promise<void>
  close(): Promise<void>
}

type Source = Pick<FileAgent, 'module' | 'command'> & { writtenCommand?: string[] | undefined }

export interface RunnerOptions {
  /** The `forge.yaml`, as the user named it. */
  file: string
  concurrency: number
  /** Code that is not in a file, by the name that stands for it as a `module`. */
  functions?: ReadonlyMap<string, LocalCode> | undefined
}

function explainMissing(role: CodeRole, name: string, { module, command, url }: Source & { url?: string }) {
  const what = `The ${role === 'agent' ? role : 'metric'} ${name}`
  const regrading = (how: string) => (role === 'scorer' ? ` To grade a completed job by an edited scorer, ${how}.` : '')
  if (url) return `The job calls ${url} from your machine, and the file here has no such agent with runOn: CLIENT.`
  const source = module ?? command?.join(' ')
  if (!source)
    return `${what} was a function, and none here has the same code. Go on with the code that the job began with, or start a new job.${regrading('give `evaluate` the metrics and `rescore`')}`
  return `${what} ran ${source}, and the code here differs from that, or the file does not name it. Check out the code that the job began with, or start a new job with \`forge eval\`.${regrading('name the file: `forge rescore JOB forge.yaml`')}`
}

function refuseUnpinned(): never {
  throw new Error('The server asked for code that the job did not pin.')
}

export class Runner {
  readonly #options: RunnerOptions
  readonly #targets: LocalTarget[] = []

  constructor(options: RunnerOptions) {
    this.#options = options
  }

  get file() {
    return this.#options.file
  }

  /** Gives what the server is told of the code. */
  async #addCode(role: CodeRole, name: string | undefined, { module, command, writtenCommand }: Source) {
    const { file, concurrency, functions } = this.#options
    const folder = path.dirname(file)
    const given = functions?.get(module ?? '')
    const source = command ? { command, writtenCommand } : { module: module as string }
    const code =
      given ?? (await (await import('../code/open-code.ts')).openCode({ role, folder, concurrency, ...source }))
    let starting: Promise<void> | undefined
    const [start, close] = [() => (starting ??= code.start()), () => code.close()]
    this.#targets.push({ role, name, identity: code.hash, answer: createCodeAnswerer(code), code, start, close })
    const shown = command && { command: splitCommand(command, writtenCommand).shown, writtenCommand: undefined }
    return { ...shown, module: given ? undefined : module, codeHash: code.hash }
  }

  /** Takes on an agent if it is local, and gives it as the server is told of it. */
  async addAgent<Agent extends FileAgent>(agent: Agent): Promise<Agent & { codeHash?: string }> {
    const { name, url, protocol } = agent
    if (agent.module ?? agent.command) return { ...agent, ...(await this.#addCode('agent', name, agent)) }
    if (agent.runOn !== 'CLIENT' || url === undefined) return agent
    const headers = Object.entries(addAuthHeader(agent.headers, agent.auth)).map(([header, value]) => {
      if (value === null) throw badInput(`The header ${header} needs its value: with runOn: CLIENT, none is stored.`)
      return [header.toLowerCase(), value]
    })
    const { openLocalUrl } = await import('./call-url.ts')
    const opened = openLocalUrl({ url: stripSecretMarks(url), protocol, headers: Object.fromEntries(headers) })
    this.#targets.push({ role: 'agent', name, identity: maskSecrets({ url }).url, start: async () => {}, ...opened })
    return { ...agent, headers: undefined, auth: undefined }
  }

  /** The same for a metric. */
  async addMetric(metric: MetricInput): Promise<MetricInput> {
    if (metric.type !== 'CODE') return metric
    if (!metric.module) throw badInput('A CODE metric needs a module, such as ./score.ts#grade.')
    return { ...metric, ...(await this.#addCode('scorer', metric.label, metric)) }
  }

  /** Loads all the code, so that a mistake in it is reported before there is a job. */
  async start() {
    await Promise.all(this.#targets.map(({ start }) => start()))
  }

  /** Marks the client's requests, so that the jobs which it starts or resumes are this runner's. */
  register(client: ForgeClient) {
    if (this.#targets.length > 0) client.actAsRunner()
  }

  /** Finds here, and loads, what a job has pinned. Throws if any of it is missing or has changed. */
  async match({ agent, agentVersion, runner, concurrency }: PinnedCode, callsAgent = runner?.callsAgent) {
    const free = new Set(this.#targets)
    const used: LocalTarget[] = []
    function take(role: CodeRole, name: string, identity: unknown, pinned: Parameters<typeof explainMissing>[2]) {
      const fitting = [...free].filter((target) => target.role === role && target.identity === identity)
      // Two functions from one factory have the same text.
      const target = fitting.find((each) => each.name === name) ?? fitting.find((each) => !each.name) ?? fitting[0]
      if (!target) throw badInput(explainMissing(role, name, pinned))
      free.delete(target)
      used.push(target)
      return target
    }
    const { codeHash, module, command, url } = agentVersion
    const pinned = { module: module ?? undefined, command: command ?? undefined, url: url ?? undefined }
    const ofAgent = callsAgent ? take('agent', agent.name, codeHash ?? url, pinned) : undefined
    const scorers = new Map(
      runner?.scorers.map(({ label, options }) => {
        const metric = options as Source & { codeHash: string }
        return [label, take('scorer', label, metric.codeHash, metric).code]
      }),
    )
    await Promise.all(used.map(({ start }) => start()))

    // The executor bounds the calls to the agent, and leaves those to scorers to this.
    const queue = new FairQueue({ running: concurrency, runningPerTenant: concurrency })
    const answer: Answerer = async (call, signal) => {
      const score = (label: string) => callScorer(scorers.get(label) ?? refuseUnpinned(), call, signal)
      const labels = call.scorers
      if (!labels) return (ofAgent ?? refuseUnpinned()).answer(call, signal)
      return queue.run('scorers', signal, () => Promise.all(labels.map(score)))
    }
    return answer
  }

  /** Makes the job's calls until the returned function is called. Null if the job needs no runner. */
  async serve(client: ForgeClient, id: string) {
    const pinned = this.#targets.length > 0 ? await loadPinnedCode(client, id) : null
    return pinned?.runner && pinned.status !== 'COMPLETED' ? serveJob(client, id, await this.match(pinned)) : null
  }

  async close() {
    await Promise.all(this.#targets.map(({ close }) => close()))
  }
}
