import { formatPercent } from '@broks-forge/sdk/format'
import { KeyRound } from 'lucide-react'
import { lazy, Suspense } from 'react'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { Skeleton } from '../../ui/layout/query-boundary.tsx'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { Button } from '../../ui/controls/button.tsx'
import { FormDialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName, formatCommand, formatJsonSetting, shortenHash } from '../../ui/display/format.ts'
import { PROTOCOL_OPTIONS } from '../../ui/forms/agent/agent-settings.ts'
import { useProviders } from '../../ui/forms/agent/provider-select.tsx'
import { formatMetricLabel } from '../../api/metric-names.ts'
import { TextField } from '../../ui/forms/fields.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Code, DescriptionList, TextBlock } from '../../ui/display/text.tsx'
import { toast } from '../../ui/overlays/toast.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { SimulatorContent } from './simulator-content.tsx'
import type { VersionDetail, VersionOfType } from './version-query.ts'

const DatasetItems = lazy(() =>
  import('./items/items.tsx').then((items) => ({ default: items.DatasetItems }), explainChunkLoadError),
)

const PromptContent = lazy(() =>
  import('./prompt-content.tsx').then((prompt) => ({ default: prompt.PromptContent }), explainChunkLoadError),
)

const REPLACE = graphql(`
  mutation ReplaceSecret($id: ID!, $url: String!, $headers: [HeaderInput!]!, $updatedAt: DateTime) {
    replaceSecretHeaders(id: $id, url: $url, headers: $headers, previousUpdatedAt: $updatedAt) {
      id
    }
  }
`)

function ReplaceSecret({ name, ...secret }: { id: string; url: string; name: string; updatedAt: string | null }) {
  if (!useProject().canEdit) return null
  return (
    <FormDialog
      title={`Replace ${name}`}
      about="Every version and running job that sends this header to the same origin gets the new value."
      trigger={
        <Button look="quiet" small icon={KeyRound}>
          Replace
        </Button>
      }
      submit="Replace"
      action={async (values) => {
        await mutate(REPLACE, { ...secret, headers: [{ name, value: values.required('value') }] })
        toast('The secret is replaced.')
      }}
    >
      <TextField name="value" label="New value" type="password" autoComplete="new-password" required />
    </FormDialog>
  )
}

const code = (text: string | null) => text && <Code>{text}</Code>

const AgentContent = ({ version }: { version: VersionOfType<'AgentVersion'> }) => (
  <>
    <DescriptionList
      rows={[
        ['URL', code(version.url)],
        ['Function', code(version.module) ?? (version.codeHash && !version.command && 'Given to the SDK')],
        ['Command', code(version.command && formatCommand(version.command))],
        ['Code hash', code(version.codeHash && shortenHash(version.codeHash))],
        ['Called by', version.runOn === 'CLIENT' && 'A runner: the forge command or the SDK, where it is started'],
        [
          'Provider',
          version.provider && (
            <OpenLink key="provider" id={version.provider.id}>
              {version.provider.name}
            </OpenLink>
          ),
        ],
        [
          'Protocol',
          !version.provider &&
            !version.codeHash &&
            PROTOCOL_OPTIONS[version.protocol].title + (version.stream ? ', streamed' : ''),
        ],
        ['A2A version', version.a2aVersion],
        ['Assistant', version.assistant],
        ['Model', version.model],
        ['Environment', version.environment && humanizeName(version.environment)],
        ['Git commit', code(version.gitCommit)],
        ['Output path', code(version.output) ?? PROTOCOL_OPTIONS[version.protocol].answer],
        ['Usage path', code(version.usage)],
        ['Tool calls path', code(version.toolCalls)],
        ['Session path', code(version.session)],
        [
          'Extracted values',
          version.extract != null &&
            Object.entries(version.extract).map(([name, path]) => (
              <div key={name}>
                <Code>
                  {name}: {path}
                </Code>
              </div>
            )),
        ],
        [
          'Headers',
          version.headers.length > 0 &&
            version.headers.map(({ name, updatedAt }) => (
              <div key={name} className="flex items-center gap-2">
                <Code>{name}: [secret]</Code>{' '}
                <ReplaceSecret id={version.artifact.id} url={version.url ?? ''} name={name} updatedAt={updatedAt} />
              </div>
            )),
        ],
      ]}
    />
    {version.body !== null && (
      <TextBlock label="Body" mono>
        {version.body}
      </TextBlock>
    )}
    {version.parameters != null && (
      <TextBlock label="Parameters" mono>
        {formatJsonSetting(version.parameters, 2)}
      </TextBlock>
    )}
  </>
)

function describeOptions(options: unknown, providers: { id: string; name: string }[] | undefined) {
  const set = Object.entries(options as object).filter(
    ([, value]) => value !== false && !(Array.isArray(value) && value.length === 0),
  )
  // JSON would double each backslash of a pattern.
  const shown = (value: unknown) => (typeof value === 'string' ? `"${value}"` : JSON.stringify(value))
  const nameProvider = (id: string) =>
    providers ? (providers.find((provider) => provider.id === id)?.name ?? 'A deleted provider') : '…'
  return set
    .map(
      ([key, value]) =>
        [key, key === 'codeHash' ? shortenHash(value) : key === 'provider' ? nameProvider(value) : value] as const,
    )
    .map(([key, value]) => (value === true ? humanizeName(key) : `${humanizeName(key)} ${shown(value)}`))
    .join(', ')
}

function MetricOptions({ options }: { options: unknown }) {
  return (
    <span className="block py-1 whitespace-normal text-muted wrap-anywhere">
      {describeOptions(options, useProviders())}
    </span>
  )
}

const Metrics = ({ version }: { version: VersionOfType<'ProfileVersion'> }) => (
  <>
    <DataTable
      label="Metrics"
      rows={version.metrics}
      keyOf={({ label }) => label}
      columns={[
        {
          title: 'Label',
          cell: ({ label }) => (
            <span title={label} className="font-medium">
              {formatMetricLabel(label)}
            </span>
          ),
        },
        { title: 'Type', cell: ({ type }) => humanizeName(type) },
        {
          title: 'Options',
          fit: 'text',
          cell: ({ options }) => <MetricOptions options={options} />,
        },
        { title: 'Weight', fit: 'number', cell: ({ weight }) => weight },
      ]}
    />
    <p className="text-muted">
      A run passes when{' '}
      {version.passThreshold === null
        ? 'every metric does'
        : `metrics with ${formatPercent(version.passThreshold)} of the weight do`}
      .
    </p>
  </>
)

const ProfileContent = ({ version }: { version: VersionOfType<'ProfileVersion'> }) => (
  <>
    {version.metrics.length > 0 ? (
      <Metrics version={version} />
    ) : (
      <p className="text-muted">It has no metrics. The items' own checks grade a run, or else the default metrics.</p>
    )}
    {version.simulator && <SimulatorContent simulator={version.simulator} />}
  </>
)

export function VersionContent({ version }: { version: VersionDetail }) {
  switch (version.__typename) {
    case 'AgentVersion':
      return <AgentContent version={version} />
    case 'PromptVersion':
      return (
        <Suspense fallback={<Skeleton />}>
          <PromptContent version={version} />
        </Suspense>
      )
    case 'DatasetVersion':
      return (
        <Suspense fallback={<Skeleton />}>
          <DatasetItems version={version} />
        </Suspense>
      )
    case 'ProfileVersion':
      return <ProfileContent version={version} />
  }
}
