// A project's history, made by really running the example agent. Only the script is written here, and no result.
import { ForgeError } from '@broks-forge/sdk/errors'
import { ensureProject } from '../access/organizations/projects.ts'
import { updateAgent } from '../agents/agents.ts'
import { toJobId } from '../evaluations/jobs/jobs.ts'
import { promoteEvaluation } from '../evaluations/jobs/promotion.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database/database.ts'
import { EXAMPLE_ORIGIN, flushExampleSpans, startExample } from '../platform/example-agent.ts'
import { updateArtifact } from '../versions/artifacts.ts'
import { promoteVersion } from '../versions/lifecycle.ts'
import { createDemoItems } from './demo-items.ts'
import { runJob } from './demo-job.ts'
import { runRefundDesk } from './demo-refunds.ts'

const FIRST = { skills: ['phrases'], msPerWord: 3 }
const WIDER = { skills: ['phrases', 'percentages', 'powers'], msPerWord: 3 }

const BUILDS = {
  '1.0': { parameters: FIRST, notes: 'First release: the four operations and common phrasings.' },
  '1.1': { parameters: WIDER, notes: 'Understands percentages and powers, the two commonest misses.' },
  '1.2': { parameters: { ...WIDER, precedence: false, msPerWord: 1 }, notes: 'A one-pass parser, to cut latency.' },
  '1.3': {
    parameters: { ...WIDER, capacity: 6 },
    notes: 'The same logic as 1.1 on a smaller worker pool, to save cost.',
  },
  '1.4': { parameters: { ...WIDER, skills: [...WIDER.skills, 'roots'] }, notes: 'Adds square roots.' },
}

const PROMPTS = {
  plain: { template: 'Work this out.\n\n{{input}}', notes: 'First draft.' },
  strict: {
    template: 'Work this out, and end with the number alone.\n\nQuestion: {{input}}',
    notes: 'Asks for the number last, which is what gets graded.',
  },
}

interface Step {
  build: keyof typeof BUILDS
  prompt?: keyof typeof PROMPTS
  withStories?: boolean
  concurrency?: number
}

function runStep(
  ctx: Context,
  project: string,
  { build, prompt = 'strict', withStories = false, concurrency = 16 }: Step,
) {
  const body = '{"input":"{{input}}","settings":"{{parameters}}"}'
  const notes = withStories ? 'Adds word problems.' : 'Questions made from model-written patterns.'
  const metrics = [
    { type: 'NUMERIC_MATCH', label: 'Right answer' },
    { type: 'LATENCY', label: 'Under a second', threshold: 1000 },
  ]
  return runJob(ctx, {
    project,
    agent: { name: 'Calculator', version: { url: `${EXAMPLE_ORIGIN}/`, body, label: build, ...BUILDS[build] } },
    prompt: { name: 'Instructions', version: PROMPTS[prompt] },
    dataset: { name: 'Arithmetic', version: { format: 'JSONL', text: createDemoItems({ withStories }), notes } },
    profile: { name: 'Right and quick', version: { metrics } },
    gate: { minPassRate: build === '1.0' ? 0.7 : 0.85, baseline: 'active', allowMissingBaseline: build === '1.0' },
    retries: 0,
    concurrency,
  })
}

export async function createDemo(request: Context, reference: string) {
  // It goes on if the caller leaves, since half a history is of no use.
  const ctx = { ...request, signal: new AbortController().signal }
  const created = await inTransaction(ctx, (inner) => ensureProject(inner, reference))
  if (await ctx.db.artifact.count({ where: { projectId: created.id, deletedAt: null } })) {
    throw new ForgeError('CONFLICT', `The project "${created.slug}" is not empty. Name a new one for the demo.`)
  }
  const project = `project:${created.id}`
  // Started first, so that loading it does not count in the latency of its first answers.
  await startExample()

  await runRefundDesk(ctx, project)

  const first = await runStep(ctx, project, { build: '1.0', prompt: 'plain' })
  const agent = `agent:${first.agentId}`
  await updateArtifact(ctx, agent, {
    revision: 1,
    description: 'Answers arithmetic questions written in English.',
    tags: ['demo'],
  })
  await updateAgent(ctx, agent, { revision: 2, framework: 'CUSTOM_REST', language: 'JavaScript' })

  const improved = await runStep(ctx, project, { build: '1.1' })
  await promoteEvaluation(ctx, toJobId(improved), { reason: 'Percentages and powers now pass, and nothing got worse.' })

  await runStep(ctx, project, { build: '1.2' })

  const quiet = await runStep(ctx, project, { build: '1.3', concurrency: 6 })
  await promoteEvaluation(ctx, toJobId(quiet), { reason: 'The same answers as 1.1 on fewer workers.' })
  await runStep(ctx, project, { build: '1.3', concurrency: 16 })
  await promoteVersion(ctx, `agent-version:${improved.agentVersionId}`, {
    reason: 'Outage: the smaller pool answers 503 under normal load.',
  })

  await runStep(ctx, project, { build: '1.1', withStories: true })
  await runStep(ctx, project, { build: '1.4', withStories: true })
  await flushExampleSpans()
  return created
}
