import { Link } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { GraphButton } from '../../ui/navigation/links.tsx'
import { PageLayout } from '../../ui/layout/page.tsx'
import { BasisBadges } from '../../ui/record/labels.tsx'
import { StatusBanner, type StatusDisplay } from '../../ui/display/status.tsx'
import { CopyButton } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'

interface Props {
  object: { __typename: string; id: string; basis?: Schema<'Basis'>; confidence?: Schema<'Confidence'> | null }
  title: string
  about: ReactNode
  verdict: StatusDisplay
  sentence: ReactNode
  /** What it is derived from, as the centre of its graph. */
  source: string
  children: ReactNode
}

/** What the pages of all derived objects share. */
export function RecordLayout({ object, title, about, verdict, sentence, source, children }: Props) {
  const { params } = useProject()
  return (
    <PageLayout
      narrow
      title={`${object.__typename}: ${title}`}
      heading={title}
      parent={
        <span className="flex items-center gap-1.5">
          <Link to="/p/$org/$project/registry" params={params} className="hover:text-ink">
            Registry
          </Link>{' '}
          / {object.__typename} <CopyButton text={object.id} what="the id" />
        </span>
      }
      about={about}
      actions={<GraphButton id={source} derived />}
    >
      <StatusBanner {...verdict} action={<BasisBadges {...object} />}>
        {sentence}
      </StatusBanner>
      {children}
    </PageLayout>
  )
}
