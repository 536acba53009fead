import { graphql, type Schema } from '../../../api/graphql.ts'

export const AGENT_SETTINGS = graphql(`
  fragment AgentSettings on AgentVersion {
    id
    url
    module
    command
    codeHash
    runOn
    provider {
      id
      name
    }
    protocol
    body
    output
    usage
    toolCalls
    extract
    session
    model
    parameters
    stream
    assistant
    a2aVersion
    label
    environment
    gitCommit
    headers {
      name
      updatedAt
    }
  }
`)

export const PROTOCOL_OPTIONS: Record<Schema<'Protocol'>, { title: string; example: string; answer: string }> = {
  JSON: { title: 'JSON', example: 'http://127.0.0.1:8000/chat', answer: 'Found under the usual keys' },
  OPENAI_CHAT: { title: 'OpenAI chat', example: 'http://127.0.0.1:11434/v1', answer: 'The first choice' },
  LANGGRAPH: { title: 'LangGraph', example: 'http://127.0.0.1:2024', answer: 'The last message' },
  A2A: { title: 'A2A', example: 'http://127.0.0.1:9999', answer: 'The message, or the artifacts of the task' },
  MODEL: { title: "None: a provider's model", example: '', answer: "The model's reply" },
  CODE: { title: 'None: a function or a command', example: '', answer: 'What it returns' },
}
