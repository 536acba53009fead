import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { PageLayout } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { TemplateCard } from './template-card.tsx'
import { TemplatePanel } from './template-panel.tsx'
import { TEMPLATE } from './template.ts'

const GALLERY = graphql('query Gallery { templates { ...GalleryTemplate } }', [TEMPLATE])

export function GalleryPage() {
  const [{ item }, change] = useUrlState()
  return (
    <PageLayout
      title="Gallery"
      about="Ready-made evaluations with model-written items. Running one copies its prompt, dataset and profile into this project, where you can edit them."
    >
      <QueryBoundary read={usePageQuery(GALLERY, {})}>
        {({ templates }) => {
          const open = templates.find(({ key }) => key === item)
          return (
            <>
              <ul aria-label="Templates" className="grid gap-4 sm:grid-cols-2 xl:grid-cols-4">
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
