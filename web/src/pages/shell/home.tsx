import { Navigate } from '@tanstack/react-router'
import { paramsOf, useWorkspace } from '../../ui/workspace.ts'

export function HomePage() {
  const { project } = useWorkspace()
  return project ? (
    <Navigate replace to="/p/$org/$project" params={paramsOf(project)} />
  ) : (
    <Navigate replace to="/projects" />
  )
}
