// Ready-made lists of metrics. Those that need a judge take its provider from the profile.

const judged = <Type extends string>(type: Type, label: string, rubric?: string) => ({ type, label, rubric })

export const PRESETS = {
  EXACT_MATCH: {
    about: 'Short answers with one right form.',
    metrics: [{ type: 'NON_EMPTY' }, { type: 'EXACT_MATCH' }],
  },
  CONVERSATION: {
    about: 'Free-form replies, graded by a judge.',
    metrics: [
      { type: 'NON_EMPTY' },
      judged(
        'LLM_JUDGE',
        'Helpful and correct',
        'It answers what was last asked, is correct, fits the conversation so far, and is courteous.',
      ),
    ],
  },
  RAG: {
    about: 'Answers drawn from a "context" column, graded by a judge.',
    metrics: [
      { type: 'NON_EMPTY' },
      { ...judged('HALLUCINATION_DETECTION', 'Grounded'), context: 'context' },
      judged(
        'LLM_JUDGE',
        'Answers the question',
        'It answers the question that was asked, and agrees with the reference if there is one.',
      ),
    ],
  },
  JSON_API: {
    about: 'Structured output that holds the expected JSON.',
    metrics: [{ type: 'JSON_VALID' }, { type: 'JSON_MATCH', subset: true }],
  },
} as const

export type Preset = keyof typeof PRESETS
