import { Link } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import { useProject } from './workspace.ts'

/** A pattern belongs to no project, so it opens in the one on screen. */
export function PatternLink({ id, children }: { id: string; children: ReactNode }) {
  const { params } = useProject()
  return (
    <Link to="/p/$org/$project/patterns" params={params} search={{ item: id }} className="link">
      {children}
    </Link>
  )
}
