// What a template is, and what follows from it.
import type { metricSchema } from '@broks-forge/sdk/schema/metric'
import type * as z from 'zod'

type Unbound<M> = M extends unknown ? Omit<M, 'provider' | 'model'> : never

/** A metric whose provider is chosen when the template is run. */
export type TemplateMetric = Unbound<z.input<typeof metricSchema>> & { label: string; about: string }

export interface TemplateItem {
  /** Stays the same when the item's wording changes, so that its runs can be paired. */
  id: string
  input: string
  context?: string
  expected: string
  /** Of a conversation, whose `input` is then only shown. */
  turns?: { user: string; checks: object[] }[]
}

export interface GalleryTemplate {
  key: string
  title: string
  description: string
  difficulty: 'EASY' | 'MEDIUM' | 'HARD'
  minPassRate: number
  /** What an agent must have, if not any will do. */
  requires?: string
  prompt: string
  metrics: TemplateMetric[]
  items: TemplateItem[]
}

export const PROVENANCE = 'The items and their expected values are model-written.'

/** The items' messages are sent as they are. */
export const NO_PROMPT = '{{input}}'

/** The content of its dataset's version. */
export function toDatasetInput({ items }: GalleryTemplate) {
  const rows = items.map((item) => `${JSON.stringify(item.turns ? { ...item, input: undefined } : item)}\n`)
  return { format: 'JSONL', text: rows.join(''), ...(items.some(({ turns }) => turns) && { turns: 'turns' }) }
}

export type GraderRole = 'judge' | 'embedder'

const GRADERS: Partial<Record<TemplateMetric['type'], GraderRole>> = {
  LLM_JUDGE: 'judge',
  HALLUCINATION_DETECTION: 'judge',
  CITATION_VERIFICATION: 'judge',
  SEMANTIC_SIMILARITY: 'embedder',
}

export const requiredGrader = ({ type }: TemplateMetric) => GRADERS[type]

export const needsGrader = ({ metrics }: GalleryTemplate, grader: GraderRole) =>
  metrics.some((metric) => requiredGrader(metric) === grader)

const SECONDS_PER_CALL = 5

export function estimateDuration({ items, metrics }: GalleryTemplate) {
  const calls = items.reduce((sum, { turns }) => sum + (turns?.length ?? 1) + metrics.filter(requiredGrader).length, 0)
  return {
    minutes: Math.ceil((calls * SECONDS_PER_CALL) / 60),
    assumes: `${calls} calls of ${SECONDS_PER_CALL} seconds each, answered one at a time`,
  }
}
