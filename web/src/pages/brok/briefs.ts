import type { Schema } from '../../api/graphql.ts'

export const BRIEFS: { kind: Schema<'BriefKind'>; covers: string }[] = [
  { kind: 'DAILY', covers: 'The last 24 hours, and what to do next' },
  { kind: 'DEPLOYMENT', covers: 'Versions that wait, and untested promotions' },
  { kind: 'INCIDENT', covers: 'The newest failure, and whether to roll back' },
  { kind: 'PROMPT', covers: 'How the prompts stand, with advice' },
  { kind: 'EVALUATION', covers: 'The newest job, and the last 7 days' },
  { kind: 'DATASET', covers: 'How the datasets stand' },
  { kind: 'KNOWLEDGE', covers: 'What is known, and what contradicts it' },
  { kind: 'ARCHITECTURE', covers: 'What the project holds, and its risks' },
]
