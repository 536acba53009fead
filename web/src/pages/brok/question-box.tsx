import { ArrowUp } from 'lucide-react'
import { useEffect, useRef, useState, type SubmitEvent } from 'react'
import { Button } from '../../ui/controls/button.tsx'

const MAX_QUESTION_LENGTH = 500

export function QuestionBox({ isWaiting, ask }: { isWaiting: boolean; ask(question: string): void }) {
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
