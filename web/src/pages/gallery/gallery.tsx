import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Page } from '../../ui/page.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { TemplateCard } from './template-card.tsx'
import { TemplatePanel } from './template-panel.tsx'
import { TEMPLATE } from './template.ts'

const GALLERY = graphql('query Gallery { templates { ...GalleryTemplate } }', [TEMPLATE])

export function GalleryPage() {
  const [{ item }, change] = useUrlState()
  return (
    <Page
      title="Gallery"
      about="Ready-made evaluations with model-written items. Running one copies its prompt, dataset and profile into this project, where you can edit them."
    >
      <Loaded read={usePageRead(GALLERY, {})}>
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
      </Loaded>
    </Page>
  )
}
