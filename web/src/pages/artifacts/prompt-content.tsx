import { capitalize } from '@broks-forge/sdk/format'
import { CONVERSATION_PLACE, isInputVariable } from '@broks-forge/sdk/prompt'
import { DescriptionList, TextBlock } from '../../ui/display/text.tsx'
import { PromptPreview } from './prompt-preview.tsx'
import type { VersionOfType } from './version-query.ts'

const Template = ({ label, text }: { label: string; text: string }) => (
  <TextBlock label={label} mono>
    {text.split(/((?<!\\)\{\{[^{}]{1,200}\}\})/).map((part, index) =>
      index % 2 ? (
        <span key={index} className="rounded-sm bg-accent-soft text-accent">
          {part}
        </span>
      ) : (
        part
      ),
    )}
  </TextBlock>
)

const ConversationPlace = () => (
  <p className="rounded-md border border-dashed border-edge px-3 py-2 text-muted">The conversation goes here.</p>
)

export function PromptContent({ version }: { version: VersionOfType<'PromptVersion'> }) {
  const { template, messages, variables } = version
  const isLast =
    !variables.some(isInputVariable) && !messages?.some(({ content }) => content.includes(CONVERSATION_PLACE))
  return (
    <>
      {messages?.map(({ role, content }, index) =>
        role ? <Template key={index} label={capitalize(role)} text={content} /> : <ConversationPlace key={index} />,
      ) ?? <Template label="Template" text={template} />}
      {messages && isLast && <ConversationPlace />}
      <DescriptionList
        rows={[['Variables', variables.join(', ') || (messages ? 'None' : 'None, so the input is appended')]]}
      />
      <PromptPreview key={version.id} versionId={version.id} />
    </>
  )
}
