import { formatCount } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'

/** As `maxLength` below. */
export const MAX_TURN_TEXT = 20_000

const CALL = graphql('fragment ShownCall on ToolCall { name arguments(maxLength: 20000) result(maxLength: 20000) }')
const DOCUMENT = graphql('fragment ShownDocument on TurnDocument { id(maxLength: 500) text(maxLength: 20000) }')

export const TRANSCRIPT = graphql(
  `
    fragment ShownTranscript on Transcript {
      textLoss
      isConversation
      ending
      unanswered(maxLength: 20000)
      simulatorFailure
      failedTurn
      scriptLength
      turns {
        number
        input(maxLength: 20000)
        output(maxLength: 20000)
        reasoning(maxLength: 20000)
        toolCalls {
          ...ShownCall
        }
        toolCallsSeen {
          ...ShownCall
        }
        toolCallsGap
        documents {
          ...ShownDocument
        }
        documentsSeen {
          ...ShownDocument
        }
        documentsGap
        extracted {
          name
          value(maxLength: 20000)
        }
        results {
          metric
          passed
          score
          detail
        }
        failedMetrics
        truncated
        latencyMs
        inputTokens
        cachedTokens
        outputTokens
        reasoningTokens
        costUsd
      }
    }
  `,
  [CALL, DOCUMENT],
)

export type Transcript = FragmentOf<typeof TRANSCRIPT>
export type Turn = NonNullable<Transcript['turns']>[number]

/** The results that the chat does not show under a turn. */
export function listRunLevelResults<Result extends { metric: string }>(
  results: Result[],
  transcript: Transcript | null,
) {
  const turns = (transcript?.isConversation && transcript.turns) || []
  const shown = new Set(turns.flatMap((turn) => turn.results.map(({ metric }) => metric)))
  return results.filter(({ metric }) => !shown.has(metric))
}

const formatTokenParts = (parts: Record<string, number | null | undefined>) =>
  Object.entries(parts)
    .flatMap(([name, tokens]) => (tokens == null ? [] : `${formatCount(tokens)} ${name}`))
    .join(', ')

/** Empty if none is known. */
export const formatTokens = (used: Partial<Pick<Turn, `${'input' | 'cached' | 'output' | 'reasoning'}Tokens`>>) =>
  formatTokenParts({
    in: used.inputTokens,
    cached: used.cachedTokens,
    out: used.outputTokens,
    reasoning: used.reasoningTokens,
  })
