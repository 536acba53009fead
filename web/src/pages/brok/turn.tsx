import { useEffect, useRef } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { usePageQuery, type QueryResult } from '../../api/use-api-query.ts'
import { humanizeName } from '../../ui/display/format.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { AnswerView, ANSWER } from './answer.tsx'
import type { BriefRequest, FollowUpContext, QuestionRequest, BrokRequest } from './conversation.ts'

const ASK = graphql(
  `
    query Ask($project: ID!, $question: String!, $about: ID, $lastIntent: Intent, $utcOffsetMinutes: Int) {
      answer: ask(
        project: $project
        question: $question
        about: $about
        lastIntent: $lastIntent
        utcOffsetMinutes: $utcOffsetMinutes
      ) {
        ...Answer
      }
    }
  `,
  [ANSWER],
)

const BRIEF = graphql(
  'query Brief($project: ID!, $brief: BriefKind!) { answer: brief(project: $project, kind: $brief) { ...Answer } }',
  [ANSWER],
)

interface Props {
  isLast: boolean
  send(request: BrokRequest): void
  /** Given while the conversation waits for this turn. */
  onSettled: ((carried: Partial<FollowUpContext>) => void) | undefined
}

type ExchangeProps = Props & { title: string; read: QueryResult<{ answer: FragmentOf<typeof ANSWER> }> }

function Exchange({ title, read, isLast, send, onSettled }: ExchangeProps) {
  const answer = read.data?.answer
  const isSettled = Boolean(answer ?? read.error)
  useEffect(() => {
    if (isSettled) onSettled?.(answer ? { about: answer.about, lastIntent: answer.intent } : {})
  }, [isSettled, answer, onSettled])
  const article = useRef<HTMLElement>(null)
  useEffect(() => void (isLast && article.current?.scrollIntoView()), [isLast, isSettled])
  return (
    <article ref={article} aria-label={title} className="flex scroll-mt-5 flex-col gap-2.5">
      <h2 className="max-w-[85%] self-end rounded-2xl rounded-br-md bg-accent-soft px-3.5 py-2 text-sm font-medium wrap-anywhere">
        {title}
      </h2>
      <QueryBoundary read={read}>{(data) => <AnswerView {...data.answer} send={send} />}</QueryBoundary>
    </article>
  )
}

function QuestionTurn({ request, ...rest }: Props & { request: QuestionRequest }) {
  const variables = { ...request, project: useProject().id, utcOffsetMinutes: -new Date().getTimezoneOffset() }
  return <Exchange {...rest} title={request.question} read={usePageQuery(ASK, variables)} />
}

function BriefTurn({ request, ...rest }: Props & { request: BriefRequest }) {
  const variables = { ...request, project: useProject().id }
  return <Exchange {...rest} title={`${humanizeName(request.brief)} brief`} read={usePageQuery(BRIEF, variables)} />
}

export const ConversationTurn = ({ request, ...rest }: Props & { request: BrokRequest }) =>
  'brief' in request ? <BriefTurn request={request} {...rest} /> : <QuestionTurn request={request} {...rest} />
