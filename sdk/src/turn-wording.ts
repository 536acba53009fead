// One turn of a conversation, where a list or a report has room for one input and one output.

export interface TurnExcerpt {
  number: number
  turnCount: number
  input: string
  /** Null if it got no answer. */
  output: string | null
  /** The names of those that it called. */
  tools: string | null
}

interface Texts {
  input: string | null
  output: string | null
}

/** A single reply, which has no excerpt, keeps its own. */
export function pickShownTexts({
  input = null,
  output = null,
  excerpt,
}: Partial<Texts> & { excerpt?: TurnExcerpt | null | undefined }): Texts {
  if (!excerpt) return { input, output }
  return {
    input: `Turn ${excerpt.number} of ${excerpt.turnCount}: ${excerpt.input}`,
    output: excerpt.tools ? `[${excerpt.tools}] ${excerpt.output}` : excerpt.output,
  }
}
