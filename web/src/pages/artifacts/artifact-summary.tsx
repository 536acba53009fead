// What an artifact's page opens with: what is live, how good it is, and what to do next.
import { formatCount, formatPercent } from '@broks-forge/sdk/format'
import { lazy, Suspense } from 'react'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { formatPercentRange } from '../../ui/display/format.ts'
import { StatusBanner } from '../../ui/display/status.tsx'
import { Code, RelativeTime } from '../../ui/display/text.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { JobLink, RecordLink, VERSION_REF, VersionLink } from '../../ui/navigation/links.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { Rationale, RecordState } from '../../ui/record/labels.tsx'
import { NextStepCard } from './next-step.tsx'
import { SUMMARY, type Summary } from './summary-query.ts'

const PassRateHistory = lazy(() =>
  import('./pass-rate-history.tsx').then((chart) => ({ default: chart.PassRateHistory }), explainChunkLoadError),
)

const ACTIVATION = graphql(
  'fragment Activation on Decision { id isRollback at rationale actor { name } replaced { number } artifact { id name } }',
)

export const ARTIFACT_STATUS = graphql(
  `
    fragment Standing on Artifact {
      __typename
      id
      status
      deletedAt
      erasedAt
      state
      stateReason
      knowledge {
        id
      }
      live: activeVersion {
        ...VersionRef
        activation {
          ...Activation
        }
      }
      ... on Agent {
        release {
          model
          promptVersion {
            ...VersionRef
          }
          decision {
            ...Activation
          }
        }
        claim {
          id
        }
      }
      ... on Prompt {
        claim {
          id
        }
      }
    }
  `,
  [ACTIVATION, VERSION_REF],
)

type Artifact = FragmentOf<typeof ARTIFACT_STATUS>

function describeRetirement({ deletedAt, erasedAt, status }: Artifact) {
  if (erasedAt) return { word: 'Erased', children: "Its texts are gone. Its history and its jobs' counts stay." }
  if (deletedAt) return { word: 'Deleted', children: 'It is kept only for the jobs that pinned it.' }
  if (status === 'ARCHIVED')
    return { word: 'Archived', children: 'It takes no new version or job until it is restored under Settings.' }
  return null
}

function describeMove({ isRollback, replaced, artifact }: FragmentOf<typeof ACTIVATION>, pageId: string) {
  if (!replaced) return 'Created'
  const verb = isRollback ? 'Rolled back' : 'Promoted'
  const from = `${isRollback ? 'from' : 'over'} v${replaced.number}`
  return artifact.id === pageId ? `${verb} ${from}` : `${artifact.name} ${verb.toLowerCase()} ${from}`
}

function LiveCard({ artifact, isRetired }: { artifact: Artifact; isRetired: boolean }) {
  const { id, live, knowledge } = artifact
  const release = 'release' in artifact ? artifact.release : null
  const decision = release?.decision ?? live.activation
  return (
    <Card
      title={isRetired ? 'What was last active' : 'claim' in artifact ? 'What is live' : 'What is active'}
      aside={knowledge && <RecordLink id={knowledge.id}>What came of it</RecordLink>}
    >
      <p className="wrap-anywhere">
        <VersionLink version={live} className="text-[0.9375rem] font-semibold" />
        {release?.promptVersion && (
          <>
            {' '}
            with <VersionLink version={release.promptVersion} className="text-[0.9375rem] font-semibold" />
          </>
        )}
        {release?.model && (
          <>
            {' '}
            on <Code>{release.model}</Code>
          </>
        )}
      </p>
      {decision && (
        <div className="flex flex-col gap-2">
          <p className="text-muted wrap-anywhere">
            <RecordLink id={decision.id}>{describeMove(decision, id)}</RecordLink> by {decision.actor.name},{' '}
            <RelativeTime at={decision.at} />
          </p>
          <div className="line-clamp-4">
            <Rationale text={decision.rationale} isCreation={!decision.replaced} />
          </div>
        </div>
      )}
    </Card>
  )
}

const MAX_RESULTS = 3

function Result({ id, status, summary, datasetVersion, completedAt }: Summary['decidingJobs'][number]) {
  const { passRate, passRateInterval: interval, unscored } = summary
  return (
    <li>
      <JobLink id={id} className="text-xl font-semibold tabular-nums hover:text-accent hover:underline">
        {status === 'FAILED' ? 'Did not finish' : passRate === null ? 'Not scored' : `${formatPercent(passRate)} pass`}
      </JobLink>{' '}
      {status !== 'FAILED' && interval && (
        <span className="whitespace-nowrap text-muted">95% interval {formatPercentRange(interval)}</span>
      )}
      <p className="text-muted wrap-anywhere">
        On <VersionLink version={datasetVersion} className="link" />
        {unscored > 0 && `, with ${formatCount(unscored)} unscored`}
        {completedAt && (
          <>
            , <RelativeTime at={completedAt} />
          </>
        )}
      </p>
    </li>
  )
}

function ResultsCard({ artifact, jobs }: { artifact: Artifact; jobs: Summary['decidingJobs'] }) {
  const { state, stateReason } = artifact
  const claim = 'claim' in artifact && artifact.claim
  const more = jobs.length - MAX_RESULTS
  return (
    <Card
      title={claim ? 'How good it is' : 'How it stands'}
      aside={claim && <RecordLink id={claim.id}>See the evidence</RecordLink>}
    >
      {claim &&
        (jobs.length === 0 ? (
          <p className="text-xl font-semibold text-muted">Unknown</p>
        ) : (
          <ul className="flex flex-col gap-2">
            {jobs.slice(0, MAX_RESULTS).map((job) => (
              <Result key={job.id} {...job} />
            ))}
            {more > 0 && <li className="text-muted">And on {formatCount(more)} more, where it stands no worse.</li>}
          </ul>
        ))}
      <p className="wrap-anywhere">
        <span className="mb-1 block">
          <RecordState state={state} />
        </span>{' '}
        {/* A healthy result's reason only repeats its figure. */}
        {!(claim && state === 'HEALTHY') && stateReason}
      </p>
    </Card>
  )
}

export function ArtifactSummary({ artifact }: { artifact: Artifact }) {
  const [{ series }] = useUrlState()
  const retirement = describeRetirement(artifact)
  const read = useApiQuery(
    SUMMARY,
    { id: artifact.id, series },
    { pause: artifact.erasedAt !== null, isLive: ({ artifactSummary }) => artifactSummary?.nextStep?.kind === 'WAIT' },
  )
  return (
    <>
      {retirement && <StatusBanner tone="unknown" {...retirement} />}
      {!artifact.erasedAt && (
        <QueryBoundary read={read}>
          {({ artifactSummary: summary }) =>
            summary && (
              <div className="flex flex-col gap-4">
                <div className="grid gap-4 lg:auto-cols-fr lg:grid-flow-col">
                  <LiveCard artifact={artifact} isRetired={retirement !== null} />
                  <ResultsCard artifact={artifact} jobs={summary.decidingJobs} />
                  {summary.nextStep && <NextStepCard step={summary.nextStep} about={artifact.id} />}
                </div>
                {summary.history && (
                  <Suspense fallback={<div aria-busy className="card h-72" />}>
                    <PassRateHistory history={summary.history} isPrompt={artifact.__typename === 'Prompt'} />
                  </Suspense>
                )}
              </div>
            )
          }
        </QueryBoundary>
      )}
    </>
  )
}
