// How Brok words each question that it can answer, for its follow-ups and its offers. `it` is a name, or "it".

export const INTENT_QUESTIONS = {
  FAILURE_EXPLAIN: (it: string) => `Why did ${it} fail?`,
  EXECUTION_EXPLAIN: (it: string) => `Where did ${it} break?`,
  EVALUATION_EXPLAIN: (it: string) =>
    it === 'it' ? 'How did the evaluation go?' : `How did the last evaluation of ${it} go?`,
  ARTIFACT_EXPLAIN: (it: string) => `Tell me about ${it}.`,
  HISTORY_SIMILAR: (it: string) => (it === 'it' ? 'Has this happened before?' : `Has ${it} failed like this before?`),
  PROMOTION_ADVICE: (it: string) => `Should we promote ${it}?`,
  ROLLBACK_ADVICE: (it: string) => `Should we roll ${it} back?`,
  PROMOTION_RATIONALE: (it: string) => `Why was ${it} promoted?`,
  MEMORY_WHY: (it: string) => `Why is ${it} the way it is?`,
  REVISION_DIFF: (it: string) => `What changed in ${it}?`,
  EVIDENCE_SHOW: (it: string) => `What is the evidence for ${it}?`,
  DECISION_EVIDENCE: (it: string) =>
    `What evidence backed ${it === 'it' ? 'its promotion' : `the promotion of ${it}`}?`,
  DECISIONS_UNSUPPORTED: () => 'Which decisions have nothing behind them?',
  IMPACT_OF: (it: string) => `What depends on ${it}?`,
  GRAPH_VIEW: (it: string) => `Show the graph around ${it}.`,
  KNOWLEDGE_TOPIC: (it: string) => `What do we know about ${it}?`,
  KNOWLEDGE_CONTRADICTIONS: () => 'Does the evidence contradict anything that we chose?',
  LATENCY_CHANGE: (it: string) => (it === 'it' ? 'Why did latency change?' : `Why did the latency of ${it} change?`),
  COST_CHANGE: (it: string) => (it === 'it' ? 'Why did cost change?' : `Why did the cost of ${it} change?`),
  PROVIDER_FAILURES: () => 'Which providers are failing?',
  RISK_RANKING: () => 'What is our biggest risk?',
  NEXT_WORK: () => 'What should we work on next?',
  SYSTEM_STATE: () => 'How is everything doing?',
  PERIOD_SUMMARY: () => 'What happened in the last 7 days?',
  AGENT_RANKING: () => 'Which agent is best?',
  CATEGORY_FAILURES: (it: string) => (it === 'it' ? 'Which category is broken?' : `Which category of ${it} is broken?`),
  LIVE_RELEASE: (it: string) => `What prompt and model does ${it} use?`,
  FIX_STATUS: (it: string) => `Is ${it} fixed now?`,
  INVESTIGATIONS_INCOMPLETE: () => 'Which failures are still unresolved?',
}

export type IntentName = keyof typeof INTENT_QUESTIONS
