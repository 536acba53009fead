import { X } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { JOB_NAME, formatJobName, OpenLink } from '../../ui/navigation/links.tsx'

const SUBJECT = graphql(
  `
    query BrokSubject($id: ID!) {
      node(id: $id) {
        ...JobName
        ... on Project {
          name
        }
        ... on Artifact {
          name
        }
        ... on Provider {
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
  `,
  [JOB_NAME],
)

function describeSubject({ node }: ResultOf<typeof SUBJECT>) {
  if (node && 'agentVersion' in node) return `the job of ${formatJobName(node)}`
  if (node && 'artifact' in node) return `${node.artifact.name} v${node.number}`
  return node && 'name' in node ? node.name : 'something that Brok cannot find'
}

/** What "it" stands for in the next question. */
export function CurrentSubject({ id, clear }: { id: string; clear(): void }) {
  const { data } = useApiQuery(SUBJECT, { id })
  return (
    <div role="group" aria-label="Subject" className="flex items-center gap-1 text-xs">
      <span className="text-muted">About</span>{' '}
      <OpenLink id={id} className="link truncate font-medium">
        {data ? describeSubject(data) : '…'}
      </OpenLink>
      <Button look="quiet" small icon={X} aria-label="Clear the subject" title="Clear the subject" onClick={clear} />
    </div>
  )
}
