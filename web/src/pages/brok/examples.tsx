import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { useProject } from '../../ui/workspace.ts'

const AN_AGENT = graphql(
  'query AnAgent($project: ID!) { project(id: $project) { agents(first: 1) { nodes { name } } } }',
)

const OF_THE_PROJECT = [
  'How is everything doing?',
  'What is our biggest risk?',
  'What happened this week?',
  'What should we work on next?',
]

const ofAnAgent = (name: string) => [
  `Why did ${name} fail?`,
  `Should we promote ${name}?`,
  `What changed in ${name}?`,
  `What depends on ${name}?`,
]

export function Examples({ ask }: { ask(question: string): void }) {
  const { data } = useRead(AN_AGENT, { project: useProject().id })
  const questions = [...OF_THE_PROJECT, ...(data?.project?.agents.nodes ?? []).flatMap(({ name }) => ofAnAgent(name))]
  return (
    <div role="group" aria-label="Examples" className="my-auto grid gap-2 sm:grid-cols-2">
      <h2 className="col-span-full text-sm font-semibold">Ask in your own words, or start with one of these</h2>
      {questions.map((question) => (
        <button
          key={question}
          type="button"
          onClick={() => ask(question)}
          className="card px-4 py-3 text-left wrap-anywhere hover:bg-hover"
        >
          {question}
        </button>
      ))}
    </div>
  )
}
