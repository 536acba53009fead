import { useEffect, useRef } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { usePageRead, type Read } from '../../api/use-read.ts'
import { words } from '../../ui/format.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { useProject } from '../../ui/workspace.ts'
import { Answer, ANSWER } from './answer.tsx'
import type { BriefRequest, Carried, Question, Request } from './conversation.ts'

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
  send(request: Request): void
  /** Given while the conversation waits for this turn. */
  onSettled: ((carried: Partial<Carried>) => void) | undefined
}

function Exchange({
  title,
  read,
  isLast,
  send,
  onSettled,
}: Props & { title: string; read: Read<{ answer: FragmentOf<typeof ANSWER> }> }) {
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
      <Loaded read={read}>{(data) => <Answer {...data.answer} send={send} />}</Loaded>
    </article>
  )
}

function Asked({ request, ...rest }: Props & { request: Question }) {
  const variables = { ...request, project: useProject().id, utcOffsetMinutes: -new Date().getTimezoneOffset() }
  return <Exchange {...rest} title={request.question} read={usePageRead(ASK, variables)} />
}

function Briefed({ request, ...rest }: Props & { request: BriefRequest }) {
  const variables = { ...request, project: useProject().id }
  return <Exchange {...rest} title={`${words(request.brief)} brief`} read={usePageRead(BRIEF, variables)} />
}

export const Turn = ({ request, ...rest }: Props & { request: Request }) =>
  'brief' in request ? <Briefed request={request} {...rest} /> : <Asked request={request} {...rest} />
