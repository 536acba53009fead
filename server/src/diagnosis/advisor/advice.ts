import { notFound } from '@broks-forge/sdk/errors'
import { requireProject } from '../../access/projects.ts'
import { compare } from '../../comparisons/compare.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import { totalOf } from '../../evaluations/rates.ts'
import type { Context } from '../../platform/context.ts'
import { confidenceOf } from '../../record/vocabulary.ts'
import { requireArtifact } from '../../versions/artifacts.ts'
import { loadVersion, requireVersion } from '../../versions/versions.ts'
import { loadPattern } from '../patterns/patterns.ts'
import { adviseAgent } from './agent-advisor.ts'
import { adviseCost } from './cost-advisor.ts'
import type { AgentFacts } from './facts.ts'
import { loadFacts, type Subject } from './load-facts.ts'
import { adviseModel, matchesOf, type Match } from './model-advisor.ts'
import { advisePrompt } from './prompt-advisor.ts'
import { adviseRag } from './rag-advisor.ts'
import { reportOf } from './report.ts'

/** A paired comparison reads runs, so advice on a whole project makes only so many. */
const PROJECT_BUDGET = { matches: 25, runs: 300_000 }

async function modelOpinions(ctx: Context, agents: AgentFacts[], isOneAgent: boolean) {
  const { thresholds } = ctx.config
  const left = { ...PROJECT_BUDGET }
  async function compared(match: Match) {
    const runs = 2 * totalOf(match.job.summary)
    if (!isOneAgent && (left.matches === 0 || runs > left.runs)) return { ...match, paired: null }
    left.matches--
    left.runs -= runs
    const [job, rival] = await Promise.all([loadJob(ctx, match.job.id), loadJob(ctx, match.rival.id)])
    return { ...match, paired: await compare(ctx, job, rival) }
  }
  return Promise.all(
    agents.map(async (agent) =>
      adviseModel(agent, await Promise.all(matchesOf(agent, thresholds).map(compared)), thresholds),
    ),
  )
}

function subjectIdOf({ projectId, agent, promptVersion }: Subject) {
  if (promptVersion) return `prompt-version:${promptVersion.id}`
  return agent ? `agent:${agent.id}` : `project:${projectId}`
}

/** For a subject that the caller may see. Its recommendations are ranked. */
export async function adviceFor(ctx: Context, subject: Subject) {
  const { thresholds } = ctx.config
  const { agents, prompts } = await loadFacts(ctx, subject)
  const { findings, ...report } = reportOf({
    PROMPT: prompts.map((prompt) => advisePrompt(prompt, thresholds)),
    ...(!subject.promptVersion && {
      MODEL: await modelOpinions(ctx, agents, subject.agent !== undefined),
      COST: agents.map((agent) => adviseCost(agent, thresholds)),
      AGENT: agents.map((agent) => adviseAgent(agent, thresholds)),
      RAG: agents.map((agent) => adviseRag(agent, thresholds)),
    }),
  })
  const recommendations = await Promise.all(
    findings.map(async (finding) => {
      const pattern = await loadPattern(ctx, finding.pattern)
      return {
        ...finding,
        pattern,
        category: finding.advisor === 'MODEL' ? 'MODEL' : pattern.category,
        howToFix: finding.howToFix ?? pattern.remediation,
        expectedImprovement: finding.expectedImprovement ?? pattern.expectedImprovement,
        basis: finding.basis ?? 'DERIVED',
        confidence: confidenceOf(finding.items),
      }
    }),
  )
  return { ...report, subjectId: subjectIdOf(subject), recommendations }
}

export type Advice = Awaited<ReturnType<typeof adviceFor>>

export type Recommendation = Advice['recommendations'][number]

/** A prompt stands for its active version. */
export async function requireSubject(ctx: Context, id: string): Promise<Subject> {
  if (id.startsWith('agent:')) {
    const agent = await requireArtifact(ctx, id, 'VIEWER', 'AGENT')
    return { projectId: agent.projectId, agent }
  }
  if (id.startsWith('prompt:')) {
    const { projectId, activeVersionId } = await requireArtifact(ctx, id, 'VIEWER', 'PROMPT')
    if (!activeVersionId) throw notFound('prompt', id)
    return { projectId, promptVersion: await loadVersion(ctx, activeVersionId) }
  }
  if (id.startsWith('prompt-version:')) {
    const promptVersion = await requireVersion(ctx, id, 'VIEWER', 'PROMPT')
    return { projectId: promptVersion.artifact.projectId, promptVersion }
  }
  return { projectId: (await requireProject(ctx, id, 'VIEWER')).id }
}
