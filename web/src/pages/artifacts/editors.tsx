// For each kind: the fields of a version, and how they are saved as a new artifact or as a further version.
import type { ReactNode } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { AgentFields, readAgentFields } from '../../ui/forms/agent/agent-fields.tsx'
import { DatasetFields, readDatasetFields } from '../../ui/forms/dataset/dataset-fields.tsx'
import { NumberField, TextArea, TextField } from '../../ui/forms/fields.tsx'
import { MetricFields, readMetricFields } from '../../ui/forms/evaluation/metric-fields.tsx'
import { readSimulatorFields, SimulatorFields } from '../../ui/forms/evaluation/simulator-fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import type { ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { PromptFields, readPromptFields } from './prompt-fields.tsx'
import type { VersionDetail } from './version-query.ts'

const CREATE_AGENT = graphql(
  'mutation CreateAgent($input: CreateAgentInput!) { made: createAgent(input: $input) { id } }',
)
const CREATE_PROMPT = graphql(
  'mutation CreatePrompt($input: CreatePromptInput!) { made: createPrompt(input: $input) { id } }',
)
const CREATE_DATASET = graphql(
  'mutation CreateDataset($input: CreateDatasetInput!) { made: createDataset(input: $input) { id } }',
)
const CREATE_PROFILE = graphql(
  'mutation CreateProfile($input: CreateProfileInput!) { made: createProfile(input: $input) { id } }',
)

const ADD_AGENT = graphql(
  'mutation AddAgentVersion($id: ID!, $input: AgentVersionInput!) { made: createAgentVersion(agentId: $id, input: $input) { id number replacedSecrets } }',
)
const ADD_PROMPT = graphql(
  'mutation AddPromptVersion($id: ID!, $input: PromptVersionInput!) { made: createPromptVersion(promptId: $id, input: $input) { id number } }',
)
const ADD_DATASET = graphql(
  'mutation AddDatasetVersion($id: ID!, $input: DatasetVersionInput!) { made: createDatasetVersion(datasetId: $id, input: $input) { id number } }',
)
const ADD_PROFILE = graphql(
  'mutation AddProfileVersion($id: ID!, $input: ProfileVersionInput!) { made: createProfileVersion(profileId: $id, input: $input) { id number replacedSecrets } }',
)

export const Notes = () => <TextArea name="notes" label="Notes" placeholder="Why this version exists" />

interface Editor {
  fields(from?: VersionDetail): ReactNode
  create(artifact: { project: string; name: string }, values: FormValues): Promise<{ made: { id: string } }>
  addVersion(
    id: string,
    values: FormValues,
  ): Promise<{ made: { id: string; number: number; replacedSecrets?: string[] } }>
}

const readProfile = (values: FormValues) => ({
  metrics: values.flag('metric') ? readMetricFields(values) : undefined,
  passThreshold: values.number('passThreshold'),
  simulator: readSimulatorFields(values),
  secretsFrom: values.text('secretsFrom'),
  notes: values.text('notes'),
})

export const EDITORS: Record<ArtifactKindKey, Editor> = {
  agents: {
    fields: (from) => (
      <>
        <TextField
          name="label"
          label="Label"
          placeholder="1.4.0, or a git commit"
          hint="Names the build. A new label makes a new version, even at the same URL."
        />
        <AgentFields from={from?.__typename === 'AgentVersion' ? from : undefined} agentId={from?.artifact.id} />
      </>
    ),
    create: (artifact, values) => mutate(CREATE_AGENT, { input: { ...artifact, version: readAgentFields(values) } }),
    addVersion: (id, values) => mutate(ADD_AGENT, { id, input: readAgentFields(values) }),
  },
  prompts: {
    fields: (from) => <PromptFields from={from?.__typename === 'PromptVersion' ? from : undefined} />,
    create: (artifact, values) => mutate(CREATE_PROMPT, { input: { ...artifact, version: readPromptFields(values) } }),
    addVersion: (id, values) => mutate(ADD_PROMPT, { id, input: readPromptFields(values) }),
  },
  datasets: {
    fields: () => <DatasetFields />,
    create: async (artifact, values) =>
      mutate(CREATE_DATASET, { input: { ...artifact, version: await readDatasetFields(values) } }),
    addVersion: async (id, values) => mutate(ADD_DATASET, { id, input: await readDatasetFields(values) }),
  },
  profiles: {
    fields(version) {
      const from = version?.__typename === 'ProfileVersion' ? version : undefined
      return (
        <>
          <input type="hidden" name="secretsFrom" value={from?.id ?? ''} />
          <MetricFields from={from?.metrics} />
          <NumberField
            name="passThreshold"
            label="Pass threshold"
            max={1}
            placeholder="Every metric must pass"
            defaultValue={from?.passThreshold}
            hint="The weighted share of metrics that a run must pass, from 0 to 1."
          />
          <SimulatorFields from={from?.simulator} />
        </>
      )
    },
    create: (artifact, values) => mutate(CREATE_PROFILE, { input: { ...artifact, version: readProfile(values) } }),
    addVersion: (id, values) => mutate(ADD_PROFILE, { id, input: readProfile(values) }),
  },
}
