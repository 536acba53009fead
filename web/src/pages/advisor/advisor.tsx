import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { AdviceView } from '../../ui/diagnosis/advice.tsx'
import { sortByName, useArtifactChoices } from '../../ui/artifacts/artifact-choices.ts'
import { Options } from '../../ui/forms/fields.tsx'
import { PageLayout } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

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
  const node = useApiQuery(CHOSEN, { chosen: subject }, { pause: isListed }).data?.node ?? {}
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
              <Options options={sortByName(group).map((artifact) => [artifact.id, artifact.name])} />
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
    <PageLayout
      title="Advice"
      about="What is worth changing, read from your prompts, settings, jobs and traces by fixed rules."
      actions={<SubjectSelect subject={subject} />}
    >
      <AdviceView key={subject} subject={subject} isPage />
    </PageLayout>
  )
}
