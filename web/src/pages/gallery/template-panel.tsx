import { formatExactPercent, pluralize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { humanizeName } from '../../ui/display/format.ts'
import { Disclosure } from '../../ui/forms/fields.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { SidePanel } from '../../ui/overlays/side-panel.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { DescriptionList, TextBlock } from '../../ui/display/text.tsx'
import { RunTemplate } from './run-template.tsx'
import { describeRequiredProviders, type GalleryTemplateData } from './template.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'

const Metrics = ({ metrics }: Pick<GalleryTemplateData, 'metrics'>) => (
  <ul className="card divide-y">
    {metrics.map(({ type, label, about, rubric }) => (
      <li key={label} className="flex flex-col gap-1 p-3">
        <div className="flex flex-wrap items-center justify-between gap-2 font-medium">
          {formatMetricLabel(label)}
          <Tag>{humanizeName(type)}</Tag>
        </div>
        <p className="text-muted">{about}</p>
        {rubric && <Disclosure title="Rubric">{rubric}</Disclosure>}
      </li>
    ))}
  </ul>
)

const Items = ({ template: { key, items } }: { template: GalleryTemplateData }) => (
  <ol className="card divide-y">
    {items.map((item) => (
      <li key={item.key} className="flex flex-col gap-1.5 p-3 whitespace-pre-wrap wrap-anywhere">
        {item.context && <p className="border-l-2 pl-2.5 text-muted">{item.context}</p>}
        <p className={clsx(key === 'CODING' && 'font-mono text-xs leading-5')}>{item.input}</p>
        <p className="text-muted">
          <span className="font-medium">Expected:</span> {item.expected}
        </p>
      </li>
    ))}
  </ol>
)

export function TemplatePanel({ template, close }: { template: GalleryTemplateData; close(): void }) {
  const { title, description, difficulty, estimate, minPassRate, prompt, items, provenance } = template
  return (
    <SidePanel label="Template" title={title} close={close}>
      <div className="flex items-start justify-between gap-4">
        <p>{description}</p>
        <RunTemplate template={template} look="primary" />
      </div>
      <DescriptionList
        rows={[
          ['Difficulty', humanizeName(difficulty)],
          ['Time', `About ${estimate.minutes} min, for ${estimate.assumes}`],
          template.requires ? ['Needs', template.requires] : ['Providers', describeRequiredProviders(template)],
          ['Gate', `At least ${formatExactPercent(minPassRate)} of runs pass every metric`],
        ]}
      />
      <TextBlock label="Prompt" mono>
        {prompt}
      </TextBlock>
      <Section title="Metrics">
        <Metrics metrics={template.metrics} />
      </Section>
      <Section title={pluralize(items.length, 'item')}>
        <p className="text-muted">{provenance}</p>
        <Items template={template} />
      </Section>
    </SidePanel>
  )
}
