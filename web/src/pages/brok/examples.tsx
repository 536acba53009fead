import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

const FIRST_AGENT = graphql(
  'query AnAgent($project: ID!) { project(id: $project) { agents(first: 1) { nodes { name } } } }',
)

const PROJECT_QUESTIONS = [
  'How is everything doing?',
  'What is our biggest risk?',
  'What happened this week?',
  'What should we work on next?',
]

const listAgentQuestions = (name: string) => [
  `Why did ${name} fail?`,
  `Should we promote ${name}?`,
  `What changed in ${name}?`,
  `What depends on ${name}?`,
]

export function ExampleQuestions({ ask }: { ask(question: string): void }) {
  const { data } = useApiQuery(FIRST_AGENT, { project: useProject().id })
  const questions = [
    ...PROJECT_QUESTIONS,
    ...(data?.project?.agents.nodes ?? []).flatMap(({ name }) => listAgentQuestions(name)),
  ]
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
