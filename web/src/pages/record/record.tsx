import { useParams } from '@tanstack/react-router'
import type { ComponentType } from 'react'
import { NotFound } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { ClaimPage } from './claim.tsx'
import { DecisionPage } from './decision.tsx'
import { EvidencePage } from './evidence.tsx'
import { KnowledgePage } from './knowledge.tsx'
import { ObservationPage } from './observation.tsx'
import { PrecedentPage } from './precedent.tsx'
import type { RecordAddress } from './record-layout.tsx'

const PAGES: Record<string, ComponentType<RecordAddress>> = {
  'observation:': ObservationPage,
  'evidence:': EvidencePage,
  'decision:': DecisionPage,
  'claim:': ClaimPage,
  'knowledge:': KnowledgePage,
  'precedent:': PrecedentPage,
}

export function RecordPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/record/$id' })
  const [{ after }] = useUrlState()
  const Kind = PAGES[id.slice(0, id.indexOf(':') + 1)]
  return Kind ? <Kind id={id} after={after} /> : <NotFound what="page" />
}
