import { X } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { JOB_NAME, jobName, OpenLink } from '../../ui/links.tsx'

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

function nameOf({ node }: ResultOf<typeof SUBJECT>) {
  if (node && 'agentVersion' in node) return `the job of ${jobName(node)}`
  if (node && 'artifact' in node) return `${node.artifact.name} v${node.number}`
  return node && 'name' in node ? node.name : 'something that Brok cannot find'
}

/** What "it" stands for in the next question. */
export function Subject({ id, clear }: { id: string; clear(): void }) {
  const { data } = useRead(SUBJECT, { id })
  return (
    <div role="group" aria-label="Subject" className="flex items-center gap-1 text-xs">
      <span className="text-muted">About</span>{' '}
      <OpenLink id={id} className="link truncate font-medium">
        {data ? nameOf(data) : '…'}
      </OpenLink>
      <Button look="quiet" small icon={X} aria-label="Clear the subject" title="Clear the subject" onClick={clear} />
    </div>
  )
}
