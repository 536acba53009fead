export const PATTERN_CATEGORIES = {
  PROMPT: 'The wording of a prompt.',
  RAG: 'What is retrieved for the model.',
  AGENT: 'How an agent is set up and reached.',
  MODEL: 'The choice of model.',
  COST: 'Money and tokens.',
  RELIABILITY: 'Whether calls succeed, and results repeat.',
  QUALITY: 'Whether answers are right, and can be graded.',
  LATENCY: 'How long answers take.',
}

export type Category = keyof typeof PATTERN_CATEGORIES
