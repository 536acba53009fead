// The parts of an investigation share sentences. This gives each sentence one place on the page.
import { withoutReference, type StatementData } from '../../ui/diagnosis/statements.tsx'
import type { InvestigationData } from './investigation-query.ts'

const DEPTHS = [
  ['immediate', 'Immediate cause'],
  ['contributing', 'Contributing'],
  ['historical', 'Historical'],
  ['relatedChanges', 'Related changes'],
] as const

export function arrangeStatements({ job, verdict, answers, causes, actions, memory, timeline }: InvestigationData) {
  const isAction = ({ text }: StatementData) => actions.some((action) => action.text === text)
  const place = (statement: StatementData) => {
    const lead = DEPTHS.find(([depth]) => causes[depth][0]?.text === statement.text)?.[1]
    if (!verdict.headline.includes(statement.text)) return { ...withoutReference(statement, job.id), lead }
    return lead ? { ...withoutReference(statement, job.id), lead, text: 'See the verdict above.' } : []
  }
  const answered = answers.flatMap(({ statements }) => statements)
  const remembered = memory.filter(({ text }) => !answered.some((said) => said.text === text))
  const told = [...answered, ...remembered]
  return {
    answers: answers.map(({ question, statements }) => ({
      question,
      statements: statements.filter((statement) => !isAction(statement)).flatMap(place),
      actions: statements.some(isAction) ? actions : [],
    })),
    memory: remembered,
    events: timeline.nodes.map(({ at, kind, statement: { text, references } }) => ({
      at,
      kind,
      references,
      text: told.some((said) => text.includes(said.text)) ? null : text,
    })),
  }
}

export type ArrangedStatements = ReturnType<typeof arrangeStatements>
