import { exactPercent, plural } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { words } from '../../ui/format.ts'
import { More } from '../../ui/forms/fields.tsx'
import { Section } from '../../ui/page.tsx'
import { SidePanel } from '../../ui/side-panel.tsx'
import { Tag } from '../../ui/state.tsx'
import { Facts, TextBlock } from '../../ui/text.tsx'
import { RunTemplate } from './run-template.tsx'
import { needsOf, type Template } from './template.ts'

const Metrics = ({ metrics }: Pick<Template, 'metrics'>) => (
  <ul className="card divide-y">
    {metrics.map(({ type, label, about, rubric }) => (
      <li key={label} className="flex flex-col gap-1 p-3">
        <div className="flex items-center justify-between gap-2 font-medium">
          {label}
          <Tag>{words(type)}</Tag>
        </div>
        <p className="text-muted">{about}</p>
        {rubric && <More title="Rubric">{rubric}</More>}
      </li>
    ))}
  </ul>
)

const Items = ({ template: { key, items } }: { template: Template }) => (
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

export function TemplatePanel({ template, close }: { template: Template; close(): void }) {
  const { title, description, difficulty, estimate, minPassRate, prompt, items, provenance } = template
  return (
    <SidePanel label="Template" title={title} close={close}>
      <div className="flex items-start justify-between gap-4">
        <p>{description}</p>
        <RunTemplate template={template} look="primary" />
      </div>
      <Facts
        rows={[
          ['Difficulty', words(difficulty)],
          ['Time', `About ${estimate.minutes} min, for ${estimate.assumes}`],
          ['Providers', needsOf(template)],
          ['Gate', `At least ${exactPercent(minPassRate)} of runs pass every metric`],
        ]}
      />
      <TextBlock label="Prompt" mono>
        {prompt}
      </TextBlock>
      <Section title="Metrics">
        <Metrics metrics={template.metrics} />
      </Section>
      <Section title={plural(items.length, 'item')}>
        <p className="text-muted">{provenance}</p>
        <Items template={template} />
      </Section>
    </SidePanel>
  )
}
