import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { computeFindings } from '../../src/comparisons/findings.ts'
import { adviseAgent } from '../../src/diagnosis/advisor/agent-advisor.ts'
import { adviseCost } from '../../src/diagnosis/advisor/cost-advisor.ts'
import { adviseModel, findModelPairs } from '../../src/diagnosis/advisor/model-advisor.ts'
import { adviseRag } from '../../src/diagnosis/advisor/rag-advisor.ts'
import { createAdviceReport } from '../../src/diagnosis/advisor/report.ts'
import { SEVERITIES } from '../../src/diagnosis/severity.ts'
import { thresholdsSetting } from '../../src/platform/thresholds.ts'
import '../support/seed.ts'
import { amounts, tally } from '../support/tallies.ts'

const thresholds = thresholdsSetting.parse('')

/** 100 runs, each of which cost `cost` and took `ms`. */
function job({ cost = 0.01, ms = 1000, failed = 0, errored = 0, errorClass = 'TIMEOUT', summary, ...rest } = {}) {
  return {
    id: 'job',
    agentVersionId: 'v1',
    agentVersionNumber: 1,
    promptVersionId: null,
    datasetVersionId: 'd',
    datasetName: 'cases',
    model: 'large',
    costPerRunUsd: cost,
    retries: 3,
    gate: {},
    ceilings: [],
    rateLimitStop: null,
    flips: null,
    isInUse: true,
    earlier: [],
    rivals: [],
    jobsOnItems: 3,
    failingCostUsd: null,
    retrievals: null,
    summary: {
      passed: 100 - failed - errored,
      failed,
      errored,
      unscored: 0,
      scoredItems: 100,
      errors: errored ? [{ errorClass, count: errored }] : [],
      latencyMs: { mean: ms, p50: ms, p95: ms },
      trials: null,
      inputTokens: 1000,
      outputTokens: 0,
      runsWithTokens: 100,
      costUsd: cost === null ? null : cost * 100,
      runsWithCost: 100,
      ...summary,
    },
    ...rest,
  }
}

function agent({ setup, ...rest } = {}) {
  const content = { url: 'https://agent.example.com/', protocol: 'JSON', headerNames: ['authorization'], ...setup }
  return {
    id: 'agent',
    version: { id: 'v1', number: 1, content, previous: null, items: 100 },
    capabilities: [],
    metadata: null,
    health: { state: 'HEALTHY', detail: null },
    privateOrigins: [],
    jobs: [job()],
    ...rest,
  }
}

const ran = (settings) => ({ jobs: [job(settings)] })
const found = (opinion) => opinion?.findings.map(({ pattern, severity }) => `${pattern} ${severity}`).join() ?? null

describe('the agent advisor', () => {
  test.each([
    [{}, ''],
    [{ health: null }, 'MISSING_HEALTHCHECK LOW'],
    [{ health: { state: 'UNHEALTHY' } }, 'UNHEALTHY_AGENT CRITICAL'],
    [{ health: { state: 'DEGRADED' } }, 'UNHEALTHY_AGENT MEDIUM'],
    [ran({ errored: 19 }), ''],
    [ran({ errored: 20 }), 'TIMEOUT HIGH'],
    [ran({ errored: 100, errorClass: 'AUTHENTICATION' }), 'AUTH_FAILURE CRITICAL'],
    [ran({ errored: 100, isInUse: false }), 'TIMEOUT MEDIUM'],
    [ran({ failed: 90 }), ''],
    [ran({ errored: 2, retries: 0 }), 'MISSING_RETRY LOW'],
    [ran({ errored: 2, retries: 0, errorClass: 'OTHER_HTTP' }), ''],
    [ran({ ms: 12_000 }), ''],
    [ran({ ms: 12_001 }), 'HIGH_LATENCY HIGH'],
    [ran({ summary: { latencyMs: { p50: 900, p95: 20_000 } } }), 'HIGH_LATENCY MEDIUM'],
    [ran({ summary: { trials: { flakyItems: 4 } } }), ''],
    [ran({ summary: { trials: { flakyItems: 5 } } }), 'FLAKY_OUTPUT MEDIUM'],
    [{ setup: { headerNames: [] } }, 'MISSING_AUTH HIGH'],
    [{ setup: { headerNames: ['accept', 'x-api-version'] } }, 'MISSING_AUTH HIGH'],
    [{ setup: { headerNames: [], url: 'http://localhost:8000/' } }, 'MISSING_AUTH INFO'],
    [{ setup: { headerNames: [], url: 'https://agent.example.com/?code=x' } }, ''],
    [{ setup: { headerNames: [], provider: 'provider:p' } }, ''],
    [{ setup: { url: 'http://agent.example.com/' } }, 'INSECURE_TRANSPORT CRITICAL'],
    [{ setup: { url: 'http://93.184.216.34/', headerNames: [] } }, 'INSECURE_TRANSPORT HIGH,MISSING_AUTH HIGH'],
    [{ setup: { url: 'http://agent.example.com/' }, privateOrigins: ['http://agent.example.com'] }, ''],
    ...['127.0.0.1', '[::1]', '10.1.2.3', '[fd12::1]', 'agent', 'localhost.', 'host.docker.internal', 'a.b.svc'].map(
      (host) => [{ setup: { url: `http://${host}:8000/` } }, ''],
    ),
  ])('case %#', (facts, expected) => expect(found(adviseAgent(agent(facts), thresholds))).toBe(expected))

  test('a job of a candidate does not vouch for the active version', () => {
    expect(adviseAgent(agent(ran({ isInUse: false })), thresholds).wouldHelp).toMatch(/active version/)
  })

  test('trouble on two datasets is one finding, which speaks of the worse and cites both', () => {
    const jobs = [job({ id: 'a', errored: 20 }), job({ id: 'b', errored: 60, datasetName: 'hard' })]
    expect(adviseAgent(agent({ jobs }), thresholds).findings).toMatchObject([
      { why: expect.stringMatching(/^60 of 100 calls on hard/), evidence: ['evaluation:b', 'evaluation:a'] },
    ])
  })
})

describe('the cost advisor', () => {
  const after = (...costs) => costs.map((cost) => job({ cost }))
  test.each([
    [{}, ''],
    [{ failed: 50, failingCostUsd: 0.19 }, ''],
    [{ failed: 2, failingCostUsd: 0.2 }, 'WASTED_SPEND MEDIUM'],
    [{ failed: 60, failingCostUsd: 0.6 }, 'WASTED_SPEND HIGH'],
    [{ failed: 60, cost: 0, failingCostUsd: 0 }, ''],
    [{ summary: { inputTokens: 300_000, outputTokens: 100_000 } }, ''],
    [{ summary: { inputTokens: 300_000, outputTokens: 100_001 } }, 'TOKEN_BLOAT MEDIUM'],
    [{ cost: 0.015, earlier: after(0.01) }, ''],
    [{ cost: 0.016, earlier: after(0.01) }, 'COST_SPIKE MEDIUM'],
    [{ cost: 0.03, earlier: after(0.03, 0.01, 0.01) }, 'COST_SPIKE HIGH'],
    [{ cost: 0.01, earlier: after(0.001, 0.01) }, ''],
    [{ earlier: after(null, 0) }, ''],
  ])('case %#', (settings, expected) => expect(found(adviseCost(agent(ran(settings)), thresholds))).toBe(expected))

  test('a cost that is not reported is not a cost of zero', () => {
    expect(adviseCost(agent(ran({ cost: null })), thresholds).wouldHelp).toMatch(/report its tokens and cost/)
  })

  test('a cost that an earlier job reached in most of the history is never a jump', () => {
    const cost = fc.double({ min: 1e-6, max: 10, noNaN: true })
    fc.assert(
      fc.property(cost, cost, (usual, odd) => {
        const facts = agent(ran({ cost: usual, earlier: after(odd, usual, usual) }))
        expect(found(adviseCost(facts, thresholds))).toBe('')
      }),
    )
  })
})

describe('the RAG advisor', () => {
  const traced = (retrievals) =>
    ran({ retrievals: { count: 9, maxDocuments: 4, exampleRunId: 'run:r', ...retrievals } })
  test.each([
    [{}, null],
    [{ metadata: { chunkSize: 1500, chunkOverlap: 1, similarityThreshold: 0.7, topK: 12 } }, ''],
    [{ metadata: { chunk_size: '1501' } }, 'RAG_CHUNK_OVERSIZED MEDIUM'],
    [{ setup: { parameters: '{"chunkSize":1501,"temperature":0.0}' } }, 'RAG_CHUNK_OVERSIZED MEDIUM'],
    [{ metadata: { chunkSize: 500 } }, ''],
    [{ metadata: { chunkSize: 500, overlap: 0 } }, 'RAG_NO_OVERLAP LOW'],
    [{ setup: { parameters: { 'similarity-threshold': 0.69 } } }, 'RAG_LOW_SIMILARITY MEDIUM'],
    [{ setup: { parameters: { retriever: { search_kwargs: { k: 13 } } } } }, 'RAG_TOO_MANY_DOCUMENTS MEDIUM'],
    [{ capabilities: ['RAG'], metadata: { topK: 20 } }, 'RAG_TOO_MANY_DOCUMENTS MEDIUM'],
    [{ setup: { parameters: { top_k: 40, overlap: 0 } } }, null],
    [{ capabilities: ['RAG'], setup: { protocol: 'MODEL', parameters: { top_k: 40 } } }, ''],
    [{ setup: { parameters: { chunkSize: 500 } }, metadata: { chunkSize: 5000 } }, ''],
    [{ metadata: { chunkSize: 'large', chunkOverlap: '', topK: null } }, null],
    [traced({ meanBestScore: 0.49 }), 'RAG_LOW_SIMILARITY HIGH'],
    [traced({ meanBestScore: 0.5 }), ''],
    [traced({ meanBestScore: null, maxDocuments: 13 }), 'RAG_TOO_MANY_DOCUMENTS MEDIUM'],
    [
      { ...traced({ meanBestScore: 1, maxDocuments: 20 }), metadata: { maxDocuments: 20 } },
      'RAG_TOO_MANY_DOCUMENTS MEDIUM',
    ],
  ])('case %#', (facts, expected) => expect(found(adviseRag(agent(facts), thresholds))).toBe(expected))

  test('it cannot tell for an agent that retrieves and says nothing of how', () => {
    expect(adviseRag(agent({ capabilities: ['RAG'] }), thresholds).wouldHelp).toMatch(/chunkSize/)
  })
})

describe('the model advisor', () => {
  /** The model in use costs 0.01 and takes 1,000 ms. */
  function opinionOn(items, { cost = 0.01, ms = 1000, ownCost = 0.01, ownMs = 1000, jobsOnItems = 3 } = {}) {
    const total = Object.values(items).reduce((sum, count) => sum + count)
    const failing = (side) => Object.entries(items).reduce((sum, [item, n]) => sum + (item[side] === 'F' ? n : 0), 0)
    const rival = job({ id: 'rival', model: 'small', cost, ms, failed: failing(2) })
    const facts = agent(ran({ cost: ownCost, ms: ownMs, failed: failing(0), rivals: [rival], jobsOnItems }))
    const measures = {
      LATENCY: amounts(total, ownMs, ms),
      ...(cost !== null && { COST: amounts(total, ownCost, cost) }),
    }
    const paired = computeFindings(tally(items, { measures }), { unfinished: null, stoppedEarly: false }, {})
    const matches = findModelPairs(facts, thresholds).map((match) => ({ ...match, paired }))
    return adviseModel(facts, matches, thresholds)
  }
  const [same, better] = [{ 'P>P': 100 }, { 'P>P': 80, 'F>P': 20 }]

  test.each([
    [same, {}, '', false],
    [same, { cost: 0.0085 }, 'MODEL_OVERKILL MEDIUM', false],
    [same, { cost: 0.0086 }, '', false],
    [same, { cost: 0.001, jobsOnItems: 2 }, '', true],
    [{ 'P>P': 10 }, { cost: 0.001 }, 'MODEL_OVERKILL LOW', false],
    [{ 'P>P': 3 }, { cost: 0.001 }, '', true],
    [{ 'P>P': 80, 'P>F': 20 }, { cost: 0.001 }, '', false],
    [{ 'P>P': 80, 'P>U': 20 }, { cost: 0.001 }, '', true],
    [same, { ms: 800 }, 'SWITCH_FASTER_MODEL MEDIUM', false],
    [same, { ms: 801 }, '', false],
    [same, { ms: 2, ownMs: 4 }, '', false],
    [same, { ms: 100, cost: 0.02 }, '', false],
    [better, {}, 'SWITCH_BETTER_MODEL HIGH', false],
    [better, { cost: 0.0115 }, '', false],
    [better, { cost: null }, '', true],
    [better, { ownCost: 0 }, '', false],
    [{ 'P>P': 98, 'F>P': 2 }, {}, '', false],
  ])('case %#', (items, settings, expected, cannotTell) => {
    const opinion = opinionOn(items, settings)
    expect([found(opinion), opinion.wouldHelp !== null]).toEqual([expected, cannotTell])
  })

  test('it states the saving, and the drop that it cannot rule out', () => {
    const [{ why, expectedImprovement }] = opinionOn(same, { cost: 0.004 }).findings
    expect(expectedImprovement).toBe('On these items, cost falls by 60%, which saves $6.00 in 1,000 runs.')
    expect(why).toMatch(/A drop of up to 2.7 points cannot be ruled out/)
  })

  test('a model that is behind on another dataset is not offered', () => {
    const against = (failed) => job({ rivals: [job({ model: 'small', cost: 0.001, failed })] })
    expect(findModelPairs(agent({ jobs: [against(0)] }), thresholds)).toHaveLength(1)
    expect(findModelPairs(agent({ jobs: [against(0), against(30)] }), thresholds)).toEqual([])
  })
})

describe('the report', () => {
  const opinion = (severities, wouldHelp = null) => ({
    findings: severities.map((severity) => ({ severity, items: 1 })),
    wouldHelp,
  })
  test.each([
    [{ PROMPT: [], AGENT: [] }, 'CANNOT_TELL', /no agent or prompt/],
    [{ AGENT: [opinion([])], RAG: [null] }, 'NOTHING_TO_FIND', /^The agent advisor found nothing to change.$/],
    [
      { AGENT: [opinion(['INFO'])], MODEL: [opinion([], 'x')] },
      'NOTHING_TO_FIND',
      /model advisor has too little.*1 note/,
    ],
    [{ AGENT: [opinion([]), opinion([], 'x')] }, 'CANNOT_TELL', /agent advisor has too little data/],
    [{ AGENT: [opinion(['LOW', 'HIGH'], 'x')] }, 'FOUND', /^2 recommendations, 1 of them to act on/],
  ])('case %#', (opinions, outcome, headline) => {
    expect(createAdviceReport(opinions)).toMatchObject({ outcome, headline: expect.stringMatching(headline) })
  })

  test('it keeps every finding, the gravest first', () => {
    const order = Object.keys(SEVERITIES)
    const some = fc.array(fc.constantFrom(...order))
    fc.assert(
      fc.property(some, some, (a, b) => {
        const { findings } = createAdviceReport({ COST: [opinion(a)], AGENT: [opinion(b)] })
        const ranked = order.flatMap((severity) => [...a, ...b].filter((other) => other === severity))
        expect(findings.map(({ severity }) => severity)).toEqual(ranked)
      }),
    )
  })
})
