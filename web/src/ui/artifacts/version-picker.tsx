import { useEffect, useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { sortByName, type ArtifactChoice } from './artifact-choices.ts'
import { Select } from '../forms/fields.tsx'
import { RunnerNeed } from '../jobs/start/needs-runner.tsx'
import type { VersionRef } from '../navigation/links.tsx'

const CHOICE = graphql('fragment VersionChoice on Version { id number ... on AgentVersion { label } }')

const VERSIONS = graphql(
  `
    query VersionChoices($id: ID!) {
      node(id: $id) {
        id
        ... on Artifact {
          versionCount
          activeVersion {
            ...VersionChoice
          }
        }
        ... on Agent {
          versions(first: 100) {
            nodes {
              ...VersionChoice
            }
          }
        }
        ... on Dataset {
          versions(first: 100) {
            nodes {
              ...VersionChoice
            }
          }
        }
        ... on Prompt {
          versions(first: 100) {
            nodes {
              ...VersionChoice
            }
          }
        }
        ... on Profile {
          versions(first: 100) {
            nodes {
              ...VersionChoice
            }
          }
        }
      }
    }
  `,
  [CHOICE],
)

interface PickerProps {
  name: string
  label: string
  artifacts: ArtifactChoice[]
  /** The text of the choice that picks nothing, where that is allowed. */
  none?: string | undefined
  initial: VersionRef | undefined
  pickFirst?: boolean
  /** The id of an artifact, or '' for none. The picker follows it until the person chooses. Null while it is being read. */
  suggested?: string | null
  /** Gets the id of the artifact that the person chose, or chose a version of. */
  onChoose?(artifactId: string): void
  /** Gets the picker's name and the id of the version that it shows. */
  onPick?(name: string, versionId: string | undefined): void
}

export function VersionPicker({
  name,
  label,
  artifacts,
  none,
  initial,
  pickFirst,
  suggested,
  onChoose,
  onPick,
}: PickerProps) {
  // What an earlier job used stays chosen even when it is gone, so that nothing else runs in its place unnoticed.
  const gone = artifacts.some(({ id }) => id === initial?.artifact.id) ? undefined : initial?.artifact
  const [ownId, setOwnId] = useState(initial?.artifact.id ?? (pickFirst ? artifacts[0]?.id : undefined))
  const id = ownId ?? suggested ?? ''
  const isWaiting = ownId === undefined && suggested === null
  function choose(artifactId: string, versionId?: string) {
    setOwnId(artifactId)
    setChosen(versionId)
    onChoose?.(artifactId)
  }
  const { data, isBusy } = useApiQuery(VERSIONS, { id }, { pause: id === '' })
  const node = data?.node
  const artifact = node?.id === id && 'versions' in node ? node : undefined
  const preferred = initial?.artifact.id === id ? initial : artifact?.activeVersion
  const shown = id === '' ? undefined : preferred?.id
  const [chosen, setChosen] = useState<string>()
  const picked = chosen ?? shown
  useEffect(() => onPick?.(name, picked), [onPick, name, picked])
  const listed: Omit<VersionRef, 'artifact'>[] = artifact
    ? [...artifact.versions.nodes, artifact.activeVersion, ...(preferred ? [preferred] : [])]
    : []
  const versions = new Map(
    listed.map((version) => [
      version.id,
      [`v${version.number}`, version.label, version.id === artifact?.activeVersion.id && 'active']
        .filter(Boolean)
        .join(' · '),
    ]),
  )
  return (
    <div className="grid grid-cols-[repeat(auto-fill,minmax(max(min(100%,11rem),40%),1fr))] gap-3">
      <Select
        name={`${name}Of`}
        label={label}
        value={id}
        // The form cannot be sent with a choice that is about to change.
        required={isWaiting}
        aria-busy={isWaiting}
        onChange={(event) => choose(event.target.value)}
        options={[
          ...(isWaiting || none ? [['', isWaiting ? 'Loading…' : (none ?? '')] as const] : []),
          ...(gone ? [[gone.id, `${gone.name} (no longer active)`] as const] : []),
          ...sortByName(artifacts).map((choice) => [choice.id, choice.name] as const),
        ]}
      />
      {id !== '' && (
        <Select
          key={artifact?.id}
          name={name}
          label={`${label} version`}
          required
          aria-busy={!artifact && isBusy}
          hint={artifact && artifact.versionCount > versions.size && 'Run an older one from its own page.'}
          defaultValue={preferred?.id}
          onChange={(event) => choose(id, event.target.value)}
          options={[...versions]}
        />
      )}
      <RunnerNeed versionId={picked} command="forge eval" />
    </div>
  )
}
