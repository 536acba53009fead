import { Navigate } from '@tanstack/react-router'
import { toRouteParams, useWorkspace } from '../../ui/navigation/workspace.ts'

export function HomePage() {
  const { project } = useWorkspace()
  return project ? (
    <Navigate replace to="/p/$org/$project" params={toRouteParams(project)} />
  ) : (
    <Navigate replace to="/projects" />
  )
}
