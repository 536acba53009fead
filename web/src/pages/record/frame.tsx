import { Link } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { GraphButton } from '../../ui/links.tsx'
import { Page } from '../../ui/page.tsx'
import { Grounds } from '../../ui/record.tsx'
import { Verdict, type State } from '../../ui/state.tsx'
import { CopyButton } from '../../ui/text.tsx'
import { useProject } from '../../ui/workspace.ts'

interface Props {
  object: { __typename: string; id: string; basis?: Schema<'Basis'>; confidence?: Schema<'Confidence'> | null }
  title: string
  about: ReactNode
  verdict: State
  sentence: ReactNode
  /** What it is derived from, as the centre of its graph. */
  source: string
  children: ReactNode
}

/** What the pages of all derived objects share. */
export function Frame({ object, title, about, verdict, sentence, source, children }: Props) {
  const { params } = useProject()
  return (
    <Page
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
      <Verdict {...verdict} action={<Grounds {...object} />}>
        {sentence}
      </Verdict>
      {children}
    </Page>
  )
}
