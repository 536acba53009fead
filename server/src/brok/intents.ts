import type { Artifact } from '../../generated/prisma/client.ts'
import type { QuestionContext, Intent } from './intent.ts'
import { agentRanking } from './intents/agent-ranking.ts'
import { artifactExplain } from './intents/artifact-explain.ts'
import { categoryFailures } from './intents/category-failures.ts'
import { costChange, latencyChange } from './intents/amount-change.ts'
import { decisionsUnsupported } from './intents/decisions-unsupported.ts'
import { decisionEvidence, memoryWhy, promotionRationale } from './intents/decisions.ts'
import { evaluationExplain } from './intents/evaluation-explain.ts'
import { evidenceShow } from './intents/evidence-show.ts'
import { executionExplain } from './intents/execution-explain.ts'
import { failureExplain } from './intents/failure-explain.ts'
import { fixStatus } from './intents/fix-status.ts'
import { graphView, dependencyImpact } from './intents/graph.ts'
import { historySimilar } from './intents/history-similar.ts'
import { investigationsIncomplete } from './intents/investigations-incomplete.ts'
import { knowledgeContradictions, knowledgeTopic } from './intents/knowledge.ts'
import { nextWork, riskRanking, systemState } from './intents/concerns.ts'
import { periodSummary } from './intents/period-summary.ts'
import { promotionAdvice } from './intents/promotion-advice.ts'
import { providerFailures } from './intents/provider-failures.ts'
import { releaseShow } from './intents/release-show.ts'
import { revisionDiff } from './intents/revision-diff.ts'
import { rollbackAdvice } from './intents/rollback-advice.ts'
import type { IntentName } from './questions.ts'

export const INTENTS: Record<IntentName, Intent> = {
  FAILURE_EXPLAIN: failureExplain,
  EXECUTION_EXPLAIN: executionExplain,
  EVALUATION_EXPLAIN: evaluationExplain,
  ARTIFACT_EXPLAIN: artifactExplain,
  HISTORY_SIMILAR: historySimilar,
  PROMOTION_ADVICE: promotionAdvice,
  ROLLBACK_ADVICE: rollbackAdvice,
  PROMOTION_RATIONALE: promotionRationale,
  MEMORY_WHY: memoryWhy,
  REVISION_DIFF: revisionDiff,
  EVIDENCE_SHOW: evidenceShow,
  DECISION_EVIDENCE: decisionEvidence,
  DECISIONS_UNSUPPORTED: decisionsUnsupported,
  IMPACT_OF: dependencyImpact,
  GRAPH_VIEW: graphView,
  KNOWLEDGE_TOPIC: knowledgeTopic,
  KNOWLEDGE_CONTRADICTIONS: knowledgeContradictions,
  LATENCY_CHANGE: latencyChange,
  COST_CHANGE: costChange,
  PROVIDER_FAILURES: providerFailures,
  RISK_RANKING: riskRanking,
  NEXT_WORK: nextWork,
  SYSTEM_STATE: systemState,
  PERIOD_SUMMARY: periodSummary,
  AGENT_RANKING: agentRanking,
  CATEGORY_FAILURES: categoryFailures,
  LIVE_RELEASE: releaseShow,
  FIX_STATUS: fixStatus,
  INVESTIGATIONS_INCOMPLETE: investigationsIncomplete,
}

/** The caller has found an artifact, if the intent needs one. */
export const answerIntent = (name: IntentName, asked: QuestionContext) =>
  INTENTS[name].answer(asked as QuestionContext & { artifact: Artifact })
