import type { GraphiQLOptions } from 'graphql-yoga'

const JOB_QUERY = `query Job($id: ID!) {
  evaluationJob(id: $id) {
    status
    statusReason
    gate { outcome reasons }
    summary {
      total passed failed errored unscored
      passRate
      passRateInterval { low high }
      latencyMs { p50 p95 }
    }
    runs(outcomes: [FAILED, ERRORED, UNSCORED], first: 10) {
      totalCount
      nodes { sequence input output error item { expected } results { metric passed detail } }
    }
  }
}`

const JOB_ID = '{ "id": "evaluation:…" }'

export const TABS = [
  {
    query: `# Welcome to Brok's Forge.
#
# 1. Run \`forge init\` and \`forge eval\` for a first result.
# 2. Run \`forge key create --project example\`.
# 3. Paste the key into the Headers pane below.

query Overview {
  projects {
    nodes {
      slug
      agents { nodes { id name activeVersion { id number label } } }
      datasets { nodes { id name activeVersion { id itemCount } } }
      evaluationJobs(first: 5) { nodes { id status summary { passRate unscored } } }
    }
  }
}`,
  },
  { query: JOB_QUERY, variables: JOB_ID },
  {
    query: `mutation Start($agent: ID!, $dataset: ID!) {
  startEvaluation(input: { agentVersionId: $agent, datasetVersionId: $dataset, gate: { minPassRate: 0.9 } }) {
    id
    status
  }
}`,
    variables: '{ "agent": "agent-version:…", "dataset": "dataset-version:…" }',
  },
  {
    query: `subscription Watch($id: ID!) {
  evaluationJob(id: $id) {
    status
    statusReason
    progress { planned finished passed failed errored unscored }
  }
}`,
    variables: JOB_ID,
  },
  {
    query: `query History($project: ID!, $agent: String!) {
  agent(project: $project, slug: $agent) {
    versions { nodes { id number label notes isActive } }
    pointerLog { nodes { kind reason createdAt createdBy { name } to { number } } }
  }
}`,
    variables: '{ "project": "example", "agent": "calculator" }',
  },
  {
    query: `mutation Promote($id: ID!) {
  promoteVersion(id: $id, reason: "Passed CI") { id number isActive }
}`,
    variables: '{ "id": "agent-version:…" }',
  },
]

const HEADERS = '{ "X-API-Key": "" }'

export const playgroundOptions: GraphiQLOptions = {
  title: "Brok's Forge",
  defaultHeaders: HEADERS,
  defaultTabs: TABS.map((tab) => ({ ...tab, headers: HEADERS })),
  defaultEditorToolsVisibility: 'headers',
  subscriptionsProtocol: 'GRAPHQL_SSE',
}

/** The playground is 18 MB and carries everything that it needs, so it is loaded when someone first opens it. */
export async function renderPlayground(options: GraphiQLOptions) {
  return (await import('@graphql-yoga/render-graphiql')).renderGraphiQL(options)
}
