import { notFound } from '@broks-forge/sdk/errors'
import { requireProject } from '../../access/organizations/projects.ts'
import { compareJobs } from '../../comparisons/compare.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import type { Context } from '../../platform/context.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { requireArtifact } from '../../versions/artifacts.ts'
import { loadVersion, requireVersion } from '../../versions/versions.ts'
import { loadPattern } from '../patterns/patterns.ts'
import { adviseAgent } from './agent-advisor.ts'
import { adviseCost } from './cost-advisor.ts'
import type { AgentFacts } from './facts.ts'
import { loadAdvisorFacts, type AdviceSubject } from './load-facts.ts'
import { adviseModel, findModelPairs, type ModelPair } from './model-advisor.ts'
import { advisePrompt } from './prompt-advisor.ts'
import { adviseRag } from './rag-advisor.ts'
import { createAdviceReport } from './report.ts'

/** A paired comparison reads runs, so advice on a whole project makes only so many. */
const PROJECT_BUDGET = { matches: 25, runs: 300_000 }

async function loadModelResults(ctx: Context, agents: AgentFacts[], isOneAgent: boolean) {
  const { thresholds } = ctx.config
  const left = { ...PROJECT_BUDGET }
  async function compared(match: ModelPair) {
    const runs = 2 * countFinishedRuns(match.job.summary)
    if (!isOneAgent && (left.matches === 0 || runs > left.runs)) return { ...match, paired: null }
    left.matches--
    left.runs -= runs
    const [job, rival] = await Promise.all([loadJob(ctx, match.job.id), loadJob(ctx, match.rival.id)])
    return { ...match, paired: await compareJobs(ctx, job, rival) }
  }
  return Promise.all(
    agents.map(async (agent) =>
      adviseModel(agent, await Promise.all(findModelPairs(agent, thresholds).map(compared)), thresholds),
    ),
  )
}

function formatSubjectId({ projectId, agent, promptVersion }: AdviceSubject) {
  if (promptVersion) return `prompt-version:${promptVersion.id}`
  return agent ? `agent:${agent.id}` : `project:${projectId}`
}

/** For a subject that the caller may see. Its recommendations are ranked. */
export async function loadAdvice(ctx: Context, subject: AdviceSubject) {
  const { thresholds } = ctx.config
  const { agents, prompts } = await loadAdvisorFacts(ctx, subject)
  const { findings, ...report } = createAdviceReport({
    PROMPT: prompts.map((prompt) => advisePrompt(prompt, thresholds)),
    ...(!subject.promptVersion && {
      MODEL: await loadModelResults(ctx, agents, subject.agent !== undefined),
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
        confidence: confidenceForItems(finding.items),
      }
    }),
  )
  return { ...report, subjectId: formatSubjectId(subject), recommendations }
}

export type AdviceReport = Awaited<ReturnType<typeof loadAdvice>>

export type Recommendation = AdviceReport['recommendations'][number]

/** A prompt stands for its active version. */
export async function requireAdviceSubject(ctx: Context, id: string): Promise<AdviceSubject> {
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
