import { useParams } from '@tanstack/react-router'
import type { ComponentType } from 'react'
import { Missing } from '../../ui/page.tsx'
import { Claim } from './claim.tsx'
import { Decision } from './decision.tsx'
import { Evidence } from './evidence.tsx'
import { Knowledge } from './knowledge.tsx'
import { Observation } from './observation.tsx'
import { Precedent } from './precedent.tsx'

const PAGES: Record<string, ComponentType<{ id: string }>> = {
  'observation:': Observation,
  'evidence:': Evidence,
  'decision:': Decision,
  'claim:': Claim,
  'knowledge:': Knowledge,
  'precedent:': Precedent,
}

export function RecordPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/record/$id' })
  const Kind = PAGES[id.slice(0, id.indexOf(':') + 1)]
  return Kind ? <Kind id={id} /> : <Missing what="page" />
}
