import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Advice } from '../../ui/advice.tsx'
import { byName, useArtifactChoices } from '../../ui/artifact-choices.ts'
import { Options } from '../../ui/forms/fields.tsx'
import { Page } from '../../ui/page.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'

const CHOSEN = graphql(`
  query AdviceSubject($chosen: ID!) {
    node(id: $chosen) {
      ... on Artifact {
        name
      }
      ... on Version {
        number
        artifact {
          name
        }
      }
    }
  }
`)

function SubjectSelect({ subject }: { subject: string }) {
  const [, change] = useUrlState()
  const { id: project } = useProject()
  const groups = { Agents: useArtifactChoices('agents').data ?? [], Prompts: useArtifactChoices('prompts').data ?? [] }
  const isListed = subject === project || Object.values(groups).some((group) => group.some(({ id }) => id === subject))
  const node = useRead(CHOSEN, { chosen: subject }, { pause: isListed }).data?.node ?? {}
  const name = 'artifact' in node ? `${node.artifact.name} v${node.number}` : 'name' in node ? node.name : '…'
  return (
    <select
      aria-label="Subject"
      className="control w-64"
      value={subject}
      onChange={({ target }) => change({ item: target.value === project ? undefined : target.value, kind: undefined })}
    >
      <option value={project}>The whole project</option>
      {!isListed && <option value={subject}>{name}</option>}
      {Object.entries(groups).map(
        ([label, group]) =>
          group.length > 0 && (
            <optgroup key={label} label={label}>
              <Options options={byName(group).map((artifact) => [artifact.id, artifact.name])} />
            </optgroup>
          ),
      )}
    </select>
  )
}

export function AdvisorPage() {
  const { id } = useProject()
  const [{ item: subject = id }] = useUrlState()
  return (
    <Page
      title="Advisor"
      about="What is worth changing, read from your prompts, settings, jobs and traces by fixed rules."
      actions={<SubjectSelect subject={subject} />}
    >
      <Advice key={subject} subject={subject} isPage />
    </Page>
  )
}
