// Half a year of one project's history, as rows of its tables. The same shape always has the same history.
import { v7 } from 'uuid'
import type { ArtifactKind } from '../generated/prisma/client.ts'
import { childUuid } from '../src/platform/ids.ts'
import { drawOutcome, METRICS, summaryOf, type Outcome } from './estate-outcomes.ts'

export interface Shape {
  agents: number
  agentVersions: number
  prompts: number
  promptVersions: number
  datasets: number
  providers: number
  jobs: number
  /** In each dataset, and so the runs of each job. */
  items: number
}

export interface Tenancy {
  organizationId: string
  projectId: string
  actor: string
}

const SPAN_MS = 180 * 86_400_000
const TOPICS = ['refunds', 'billing', 'shipping', 'returns', 'accounts']

const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, index) => make(index))

const pick = <T>(list: readonly T[], index: number) => list[index % list.length] as T

export function estateRows(shape: Shape, { actor, ...tenancy }: Tenancy) {
  let seed = 20_270_101
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647
  const start = Date.now() - SPAN_MS - 60_000
  /** `when` is from 0 to 1. */
  const stamped = (when: number) => {
    const at = new Date(start + when * SPAN_MS)
    const id = childUuid(v7({ msecs: at.getTime() }), 0)
    return { id, createdAt: at, createdBy: actor, updatedAt: at, updatedBy: actor }
  }

  const providers = times(shape.providers, (index) => ({
    ...stamped(0),
    ...tenancy,
    name: `Provider ${index + 1}`,
    slug: `provider-${index + 1}`,
    type: 'CUSTOM',
    url: 'https://models.example/v1',
    model: 'small',
    enabled: true,
  }))
  const providerOf = (index: number) => `provider:${pick(providers, index).id}`

  function history<Content>(kind: ArtifactKind, index: number, count: number, contentOf: (at: number) => Content) {
    const topic = pick(TOPICS, index)
    const made = stamped(0)
    const versions = times(count, (at) => ({
      ...stamped(at / count),
      artifactId: made.id,
      kind,
      number: at + 1,
      content: contentOf(at),
      fingerprint: `${made.id} ${at}`,
      notes: `Handles more questions about ${topic}, take ${at + 1}.`,
    }))
    const moves: object[] = []
    let [activeVersionId, updatedAt]: [string | null, Date] = [null, made.createdAt]
    function move(moveKind: string, toVersionId: string, when: number, reason: string | null) {
      const row = { ...stamped(when), artifactId: made.id, number: moves.length + 1, kind: moveKind, reason }
      moves.push({ ...row, fromVersionId: activeVersionId, toVersionId })
      ;[activeVersionId, updatedAt] = [toVersionId, row.createdAt]
    }
    for (const [at, { id }] of versions.entries()) {
      const [before, draw] = [activeVersionId, random()]
      if (at === 0 || kind === 'DATASET') move('PROMOTION', id, at / count, null)
      else if (draw < 0.5) move('PROMOTION', id, (at + 0.5) / count, draw < 0.3 ? `Better on ${topic}.` : null)
      if (before && kind !== 'DATASET' && draw < 0.08) move('ROLLBACK', before, (at + 0.9) / count, 'Outage at night.')
    }
    const name = `${topic} ${kind.toLowerCase()} ${index + 1}`
    const described = { name, slug: name.replaceAll(' ', '-'), description: `For ${topic}.`, tags: [topic] }
    return { artifact: { ...made, ...tenancy, ...described, kind, activeVersionId, updatedAt }, versions, moves }
  }

  const agents = times(shape.agents, (index) =>
    history('AGENT', index, shape.agentVersions, (at) => ({
      provider: providerOf(index),
      protocol: 'MODEL',
      model: pick(['small', 'medium', 'large'], index + (at >> 3)),
      label: `1.${at}`,
      headerNames: [],
    })),
  )
  const prompts = times(shape.prompts, (index) =>
    history('PROMPT', index, shape.promptVersions, (at) => ({
      template: `You answer a shop's customers. Keep to rule ${at + 1} of the handbook.\n\n{{input}}`,
    })),
  )
  const datasets = times(shape.datasets, (index) =>
    history('DATASET', index, 2, () => ({
      itemCount: shape.items,
      expectedCount: shape.items,
      bytes: shape.items * 80,
      inputColumn: 'input',
      expectedColumn: 'expected',
      columns: [],
    })),
  )
  const profiles = times(shape.providers, (index) =>
    history('PROFILE', index, 1, () => ({
      metrics: [
        { ...METRICS[0], weight: 1, caseSensitive: false },
        { ...METRICS[1], weight: 1, provider: providerOf(index), model: 'judge', rubric: 'It helps.', threshold: 0.5 },
      ],
    })),
  )

  const baselines = new Map<string, { id: string; outcome: Outcome }>()
  const jobs = times(shape.jobs, (index) => {
    const [nth, turn, when] = [index % shape.agents, Math.floor(index / shape.agents), (index + 0.5) / shape.jobs]
    const newest = <Version>({ versions }: { versions: Version[] }) =>
      pick(versions, Math.floor(when * versions.length))
    const agent = newest(pick(agents, nth))
    const prompt = newest(pick(prompts, nth + shape.agents * (turn % Math.ceil((shape.prompts - nth) / shape.agents))))
    const dataset = newest(pick(datasets, nth + Number(turn % 4 === 3)))
    const [profile, provider] = [newest(pick(profiles, nth)), pick(providers, nth)]
    const outcome = drawOutcome(shape.items, random)
    const isDown = outcome.errored === shape.items
    const baseline = isDown ? undefined : baselines.get(`${nth} ${dataset.id}`)
    const summary = summaryOf(outcome, baseline?.outcome)
    const row = stamped(when)
    if (outcome.errored === 0 && outcome.failed < shape.items / 5)
      baselines.set(`${nth} ${dataset.id}`, { id: row.id, outcome })
    const { id, name, type, url, model } = provider
    return {
      ...row,
      ...tenancy,
      outcome,
      agentId: agent.artifactId,
      agentVersionId: agent.id,
      promptVersionId: prompt.id,
      datasetVersionId: dataset.id,
      profileVersionId: profile.id,
      baselineId: baseline?.id ?? null,
      pins: {
        agent: { ...agent.content, url },
        profile: profile.content,
        profileId: profile.artifactId,
        providers: {
          [providerOf(nth)]: { id, name, type, url, model, prices: null, requestsPerMinute: null, headerNames: [] },
        },
      },
      gate: { minPassRate: 0.8, baseline: 'active', allowMissingBaseline: true },
      concurrency: 16,
      trials: 1,
      retries: 3,
      timeoutMs: 60_000,
      requestHash: row.id,
      correlationId: row.id,
      status: isDown ? 'FAILED' : 'COMPLETED',
      stopCause: isDown ? 'CALLS_FAILED' : null,
      stopReason: isDown ? 'No call succeeded.' : null,
      planned: shape.items,
      cursor: shape.items,
      passed: summary.passed,
      failed: summary.failed,
      errored: summary.errored,
      spentUsd: summary.costUsd ?? 0,
      summary,
      startedAt: row.createdAt,
      completedAt: new Date(row.createdAt.getTime() + 30_000),
    }
  })

  const uses = [agents, profiles].flatMap((histories) =>
    histories.flatMap(({ versions }, index) =>
      versions.map(({ id }) => ({ providerId: pick(providers, index).id, versionId: id })),
    ),
  )
  const all = [...agents, ...prompts, ...datasets, ...profiles]
  return {
    Provider: providers,
    Artifact: all.map(({ artifact }) => artifact),
    Version: all.flatMap(({ versions }): { id: string; artifactId: string; kind: ArtifactKind }[] => versions),
    PointerMove: all.flatMap(({ moves }) => moves),
    ProviderUse: uses,
    EvaluationJob: jobs,
  }
}
