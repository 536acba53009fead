import { Link } from '@tanstack/react-router'
import { Lock } from 'lucide-react'
import { buttonClass } from '../../ui/controls/button.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'

/** For a project or an organization that this tab has shown. */
export const NoAccess = ({ name }: { name: string }) => (
  <PageLayout title="No access">
    <EmptyState
      icon={Lock}
      title={`You no longer have access to ${name}`}
      action={
        <Link to="/projects" className={buttonClass()}>
          See your projects
        </Link>
      }
    >
      Either it was deleted, or you are no longer a member. Ask an admin of your team.
    </EmptyState>
  </PageLayout>
)
