import { pluralize } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import {
  BookOpenText,
  Clock,
  CodeXml,
  Headset,
  Languages,
  Plug,
  Puzzle,
  ScanSearch,
  ShieldCheck,
  Shrink,
  Wrench,
  type LucideIcon,
} from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { Tag } from '../../ui/display/status.tsx'
import { StartJob } from '../../ui/jobs/start/start-job.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { PageLayout } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { RunTemplate } from './run-template.tsx'
import { TemplatePanel } from './template-panel.tsx'
import { TEMPLATE, describeRequiredProviders, type GalleryTemplateData } from './template.ts'

const ICONS: Record<GalleryTemplateData['key'], LucideIcon> = {
  CUSTOMER_SUPPORT: Headset,
  RAG: BookOpenText,
  CODING: CodeXml,
  REASONING: Puzzle,
  HALLUCINATION: ScanSearch,
  SAFETY: ShieldCheck,
  SUMMARIZATION: Shrink,
  TRANSLATION: Languages,
  TOOL_USE: Wrench,
}

function TemplateCard({ template, isOpen }: { template: GalleryTemplateData; isOpen: boolean }) {
  const { key, title, description, difficulty, items, estimate } = template
  const Icon = ICONS[key]
  return (
    <li className={clsx('card flex flex-col gap-3 p-4', isOpen && 'border-accent')}>
      <div className="flex items-center gap-2.5">
        <span className="rounded-md bg-accent-soft p-1.5 text-accent">
          <Icon />
        </span>
        <h3 className="flex-1 text-sm font-semibold">{title}</h3>
        <Tag>{humanizeName(difficulty)}</Tag>
      </div>
      <p className="flex-1">{description}</p>
      <div className="flex flex-col gap-1 text-xs text-muted">
        <p title={`Assumes ${estimate.assumes}`} className="flex items-center gap-2">
          <Clock className="size-3.5" />
          {pluralize(items.length, 'item')}, about {estimate.minutes} min
        </p>
        <p className="flex items-center gap-2">
          <Plug className="size-3.5" />
          {describeRequiredProviders(template)}
        </p>
      </div>
      <div className="mt-1 flex gap-2">
        <RunTemplate template={template} />
        <Link
          to="."
          search={{ item: key }}
          resetScroll={false}
          aria-label={`Preview ${title}`}
          className={buttonClass('quiet')}
        >
          Preview
        </Link>
      </div>
    </li>
  )
}

const GALLERY = graphql('query Gallery { templates { ...GalleryTemplate } }', [TEMPLATE])

export function GalleryPage() {
  const [{ item }, change] = useUrlState()
  return (
    <PageLayout title="New evaluation">
      <section className="card flex flex-wrap items-center justify-between gap-3 p-4">
        <div>
          <h2 className="text-sm font-semibold">Your own agent and cases</h2>
          <p className="text-muted">Run an agent of this project on one of its datasets.</p>
        </div>
        <StartJob look="primary" />
      </section>
      <div>
        <h2 className="text-sm font-semibold">Or start from the gallery</h2>
        <p className="text-muted">
          Ready-made evaluations with model-written items. Running one copies its prompt, dataset and profile into this
          project, where you can edit them.
        </p>
      </div>
      <QueryBoundary read={usePageQuery(GALLERY, {})}>
        {({ templates }) => {
          const open = templates.find(({ key }) => key === item)
          return (
            <>
              <ul
                aria-label="Templates"
                className="grid grid-cols-[repeat(auto-fill,minmax(min(100%,max(14rem,21%)),1fr))] gap-4"
              >
                {templates.map((template) => (
                  <TemplateCard key={template.key} template={template} isOpen={template === open} />
                ))}
              </ul>
              {open && <TemplatePanel key={open.key} template={open} close={() => change({ item: undefined })} />}
            </>
          )
        }}
      </QueryBoundary>
    </PageLayout>
  )
}
