import { notFound } from '@broks-forge/sdk/errors'
import { coding } from './templates/coding.ts'
import { customerSupport } from './templates/customer-support.ts'
import { hallucination } from './templates/hallucination.ts'
import { rag } from './templates/rag.ts'
import { reasoning } from './templates/reasoning.ts'
import { safety } from './templates/safety.ts'
import { summarization } from './templates/summarization.ts'
import { toolUse } from './templates/tool-use.ts'
import { translation } from './templates/translation.ts'

export const TEMPLATES = [
  customerSupport,
  rag,
  coding,
  reasoning,
  hallucination,
  safety,
  summarization,
  translation,
  toolUse,
]

export function requireTemplate(key: string) {
  const template = TEMPLATES.find((candidate) => candidate.key === key)
  if (!template) throw notFound('template', key)
  return template
}
