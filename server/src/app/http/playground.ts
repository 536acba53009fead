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

const ON_DEMO = '# It runs on the project that `forge demo` makes.'

/** They take no id, so that they run as they stand. */
export const DEMO_TABS = [
  `query Ask {
  ask(project: "demo", question: "Why did Calculator fail?") {
    verdict { state headline }
    steps { text basis references { id title } }
    recommendations { text url }
    followUps { question about }
  }
}`,
  `query Decisions {
  project(slug: "demo") {
    agents {
      nodes {
        name state
        decisions {
          nodes {
            id headline rationale
            evidence {
              nodes { id stance timing reason job { precedents { nodes { id cause } } } }
            }
          }
        }
      }
    }
  }
}`,
  `query Claim {
  agent(project: "demo", slug: "calculator") {
    claim { statement standing confidence }
    knowledge { chosen rationale outcome }
    memory(search: "outage") { nodes { text } }
  }
}`,
  `query Timeline {
  agent(project: "demo", slug: "calculator") {
    isBehind
    timeline {
      nodes {
        at rationale
        version { number state }
        decision { headline }
        diff { fields { path before after } }
      }
    }
  }
}`,
  `query Comparisons {
  agent(project: "demo", slug: "calculator") {
    versions {
      nodes {
        label
        againstActive { verdict headline regressed improved deltaInterval { low high } }
      }
    }
  }
}`,
  `query Blame {
  project(slug: "demo") {
    regressions {
      nodes {
        stateReason
        precedents { nodes { cause sharedFailures resolution { changes { pin after rationale } } } }
        runs(outcomes: [FAILED], first: 3) {
          nodes { input blame { status headline changes { pin before after rationale } } }
        }
      }
    }
  }
}`,
  `query Registry {
  project(slug: "demo") { attention { state headline } }
  registry(project: "demo", kinds: [AGENT, DECISION, KNOWLEDGE]) {
    totalCount
    nodes { id kind title state detail }
  }
}`,
].map((query) => ({ query: `${ON_DEMO}\n${query}` }))

export const TABS = [
  {
    query: `# Welcome to Brok's Forge.
#
# If you are signed in to the web app, queries run as you.
# There is nothing to paste.
#
# To act as an API key instead, put it in the Headers pane below.
# \`forge key create --project example\` prints one.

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
  ...DEMO_TABS,
]

const HEADERS = '{ "X-API-Key": "" }'

export const playgroundOptions: GraphiQLOptions = {
  title: "Brok's Forge",
  defaultHeaders: HEADERS,
  defaultTabs: TABS.map((tab) => ({ ...tab, headers: HEADERS })),
  defaultEditorToolsVisibility: 'headers',
  subscriptionsProtocol: 'GRAPHQL_SSE',
}

/** Runs in the page, and lends the web app's sign-in to each request that names no key. */
const USE_SIGN_IN = `<script>{
  const send = window.fetch.bind(window)
  let asking
  const accessToken = () => (asking ??= send('/graphql', {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-forge-client': 'playground' },
    body: JSON.stringify({ query: 'mutation { refreshSession { accessToken } }' }),
  })
    .then((reply) => reply.json())
    .then(({ data }) => data?.refreshSession?.accessToken)
    .finally(() => (asking = undefined)))
  window.fetch = async (target, init) => {
    const request = new Request(target, init)
    const isApi = request.url.split('?')[0] === location.origin + '/graphql'
    const hasKey = request.headers.get('x-api-key') || request.headers.get('authorization')
    const token = isApi && !hasKey && (await accessToken())
    if (token) request.headers.set('authorization', 'Bearer ' + token)
    return send(request)
  }
}</script>`

/** The playground is 18 MB and carries everything that it needs, so it is loaded when someone first opens it. */
export async function renderPlayground(options: GraphiQLOptions) {
  const { renderGraphiQL } = await import('@graphql-yoga/render-graphiql')
  return renderGraphiQL(options).replace('</head>', `${USE_SIGN_IN}</head>`)
}
