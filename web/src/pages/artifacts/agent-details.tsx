import type { ReactNode } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { useAllPages } from '../../api/use-all-pages.ts'
import { humanizeName, formatJsonSetting } from '../../ui/display/format.ts'
import { Checkbox, FieldColumns, Select, TextArea, TextField } from '../../ui/forms/fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

export const AGENT_DETAILS = graphql(`
  fragment AgentDetails on Agent {
    visibility
    owner {
      id
      name
    }
    framework
    language
    capabilities
    metadata
    healthUrl
    healthIntervalMinutes
  }
`)

const UPDATE = graphql(
  'mutation UpdateAgent($id: ID!, $input: UpdateAgentInput!) { saved: updateAgent(id: $id, input: $input) { revision } }',
)
const PEOPLE = graphql(
  'query People($id: ID!, $after: String) { organization(id: $id) { members(first: 500, after: $after) { pageInfo { hasNextPage endCursor } nodes { userId name } } } }',
)

type Agent = FragmentOf<typeof AGENT_DETAILS>

const FRAMEWORKS: Record<Schema<'Framework'>, string> = {
  AUTOGEN: 'AutoGen',
  CREWAI: 'CrewAI',
  LANGCHAIN: 'LangChain',
  LANGGRAPH: 'LangGraph',
  LLAMA_INDEX: 'LlamaIndex',
  PYDANTIC_AI: 'Pydantic AI',
  SEMANTIC_KERNEL: 'Semantic Kernel',
  SPRING_AI: 'Spring AI',
  CUSTOM_REST: 'Custom REST',
  OTHER: 'Other',
}

const CAPABILITIES: Schema<'Capability'>[] = [
  'STREAMING',
  'MEMORY',
  'RAG',
  'TOOLS',
  'STRUCTURED_OUTPUT',
  'REASONING',
  'MULTI_AGENT',
]

export const agentFacts = (agent: Agent): [string, ReactNode][] => [
  ['Owner', agent.owner?.name],
  ['Framework', agent.framework && FRAMEWORKS[agent.framework]],
  ['Language', agent.language],
  ['Capabilities', agent.capabilities.map(humanizeName).join(', ') || null],
  ['Health URL', agent.healthUrl],
  ['Metadata', agent.metadata != null && formatJsonSetting(agent.metadata)],
]

/** Reads the fields at once, so that a bad one is refused before anything is saved. */
export function saveAgentDetails(id: string, values: FormValues) {
  const details = {
    visibility: values.text('visibility') as Schema<'Visibility'>,
    ownerId: values.text('ownerId'),
    framework: (values.text('framework') ?? null) as Schema<'Framework'> | null,
    language: values.text('language') ?? null,
    capabilities: values.all('capabilities') as Schema<'Capability'>[],
    healthUrl: values.text('healthUrl') ?? null,
    healthIntervalMinutes: values.number('healthIntervalMinutes') ?? null,
    metadata: values.jsonText('metadata', 'Metadata') ?? null,
  }
  return async (revision: number) => (await mutate(UPDATE, { id, input: { revision, ...details } })).saved
}

export function AgentDetailFields({ agent }: { agent: Agent }) {
  const { id } = useProject().organization
  const members = useAllPages(PEOPLE, { id }, ({ organization }) => organization?.members).data ?? []
  const others = members
    .filter(({ userId }) => userId !== agent.owner?.id)
    .map(({ userId, name }) => [userId, name] as const)
  return (
    <>
      <FieldColumns>
        <Select name="ownerId" label="Owner" options={[['', agent.owner?.name ?? 'Nobody'], ...others]} />
        <Select
          name="visibility"
          label="Visibility"
          defaultValue={agent.visibility}
          options={[
            ['PROJECT', 'Everyone in the project'],
            ['PRIVATE', 'Its owner and administrators'],
          ]}
        />
      </FieldColumns>
      <FieldColumns>
        <Select
          name="framework"
          label="Framework"
          defaultValue={agent.framework}
          options={[['', 'Not set'], ...Object.entries(FRAMEWORKS)]}
        />
        <TextField name="language" label="Language" defaultValue={agent.language} />
      </FieldColumns>
      <fieldset>
        <legend className="mb-1 font-medium">Capabilities</legend>
        <div className="flex flex-wrap gap-x-5">
          {CAPABILITIES.map((name) => (
            <Checkbox
              key={name}
              name="capabilities"
              value={name}
              label={humanizeName(name)}
              defaultChecked={agent.capabilities.includes(name)}
            />
          ))}
        </div>
      </fieldset>
      <FieldColumns>
        <TextField
          name="healthUrl"
          label="Health URL"
          type="url"
          mono
          hint="By default, the framework's usual one."
          defaultValue={agent.healthUrl}
        />
        <TextField
          name="healthIntervalMinutes"
          label="Minutes between health checks"
          type="number"
          min={1}
          max={1440}
          hint="Leave it blank to check only on demand."
          defaultValue={agent.healthIntervalMinutes}
        />
      </FieldColumns>
      <TextArea
        name="metadata"
        label="Metadata"
        mono
        hint="Any JSON object, such as retrieval settings."
        defaultValue={agent.metadata == null ? undefined : formatJsonSetting(agent.metadata, 2)}
      />
    </>
  )
}
