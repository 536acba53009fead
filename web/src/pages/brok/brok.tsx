import { SquarePen, ArrowUp } from 'lucide-react'
import { useEffect, useRef, useState, type SubmitEvent } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { Button } from '../../ui/controls/button.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { PageLayout } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useConversation } from './conversation.ts'
import { ExampleQuestions } from './examples.tsx'
import { CurrentSubject } from './subject.tsx'
import { ConversationTurn } from './turn.tsx'

const MAX_QUESTION_LENGTH = 500

function QuestionBox({ isWaiting, ask }: { isWaiting: boolean; ask(question: string): void }) {
  const [typed, setTyped] = useState('')
  const input = useRef<HTMLInputElement>(null)
  useEffect(() => input.current?.focus({ preventScroll: true }), [])
  const question = typed.trim()
  function submit(event: SubmitEvent) {
    event.preventDefault()
    ask(question)
    setTyped('')
  }
  return (
    <form onSubmit={submit} className="flex gap-2">
      <input
        ref={input}
        aria-label="Question"
        placeholder="Ask about an agent, a prompt, a job or a decision"
        autoComplete="off"
        maxLength={MAX_QUESTION_LENGTH}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        className="control h-10 text-sm"
      />
      <Button type="submit" look="primary" icon={ArrowUp} busy={isWaiting} disabled={question === ''} className="h-10">
        Ask
      </Button>
    </form>
  )
}

const BRIEFS: { kind: Schema<'BriefKind'>; covers: string }[] = [
  { kind: 'DAILY', covers: 'The last 24 hours, and what to do next' },
  { kind: 'DEPLOYMENT', covers: 'Versions that wait, and untested promotions' },
  { kind: 'INCIDENT', covers: 'The newest failure, and whether to roll back' },
  { kind: 'PROMPT', covers: 'How the prompts stand, with advice' },
  { kind: 'EVALUATION', covers: 'The newest job, and the last 7 days' },
  { kind: 'DATASET', covers: 'How the datasets stand' },
  { kind: 'KNOWLEDGE', covers: 'What is known, and what contradicts it' },
  { kind: 'ARCHITECTURE', covers: 'What the project holds, and its risks' },
]

/** `q` and `about` are taken out of the address once they are used, so that coming back does not ask again. */
function useLinkedQuestion({ send, carry }: ReturnType<typeof useConversation>) {
  const [{ q, about }, change] = useUrlState()
  const isTaken = useRef(false)
  useEffect(() => {
    const wasTaken = isTaken.current
    isTaken.current = Boolean(q || about)
    if (wasTaken || !isTaken.current) return
    const carried = { about: about || null, lastIntent: null }
    carry(carried)
    if (q?.trim()) send({ question: q.trim(), ...carried })
    change({ q: undefined, about: undefined }, { replace: true })
  }, [q, about, send, carry, change])
}

export function BrokPage() {
  const conversation = useConversation()
  const { turns, about, lastIntent, isWaiting, send, carry, clear } = conversation
  useLinkedQuestion(conversation)
  const ask = (question: string) => send({ question, about, lastIntent })
  return (
    <PageLayout
      narrow
      title="Brok"
      about="Answers from this project's record, by fixed rules. Each step links to what it rests on."
    >
      <div className="-mb-10 flex min-h-[calc(100dvh-6.25rem)] flex-col">
        {turns.length === 0 && (
          <ExampleQuestions ask={(question) => send({ question, about: null, lastIntent: null })} />
        )}
        <div role="log" aria-label="Conversation" className="flex flex-col gap-8 pb-6 **:scroll-mb-36 not-empty:flex-1">
          {turns.map(({ number, request }, index) => {
            const isLast = index === turns.length - 1
            return (
              <ConversationTurn
                key={number}
                request={request}
                isLast={isLast}
                send={send}
                onSettled={isLast && isWaiting ? carry : undefined}
              />
            )
          })}
        </div>
        <div className="sticky bottom-0 flex flex-col gap-2 border-t bg-page py-3">
          {about && <CurrentSubject key={about} id={about} clear={() => carry({ about: null, lastIntent: null })} />}
          <QuestionBox isWaiting={isWaiting} ask={ask} />
          <div role="group" aria-label="Briefs" className="flex flex-wrap items-center gap-1">
            <span className="mr-1 text-xs text-muted">Briefs</span>
            {BRIEFS.map(({ kind, covers }) => (
              <Button key={kind} small title={covers} onClick={() => send({ brief: kind })}>
                {humanizeName(kind)}
              </Button>
            ))}
            {turns.length > 0 && (
              <Button small look="quiet" icon={SquarePen} onClick={clear} className="ml-auto">
                New conversation
              </Button>
            )}
          </div>
        </div>
      </div>
    </PageLayout>
  )
}
