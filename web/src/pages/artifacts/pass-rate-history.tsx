import { formatCount, truncate } from '@broks-forge/sdk/format'
import { Circle, Line, LinePath, Polygon } from '@visx/shape'
import { createRateAxis, IntervalMark, Legend } from '../../ui/charts/plot.tsx'
import { SlotPlot, type SlotArea } from '../../ui/charts/slot-plot.tsx'
import { getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { Options } from '../../ui/forms/fields.tsx'
import { RateText } from '../../ui/jobs/bars.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { useOpenJob, useOpenPage, type VersionRef } from '../../ui/navigation/links.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import type { Summary } from './summary-query.ts'

type History = NonNullable<Summary['history']>
type HistoryEvent = History['events'][number]
type Place = { x: number; y: number }

const formatTime = (at: string) =>
  new Date(at).toLocaleString('en-US', { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

const nameVersion = ({ artifact, number }: VersionRef) => `${artifact.name} v${number}`

/** On a prompt's chart, the prompt's version alone would hide that the agent changed. */
const hasSeveralAgentVersions = (events: HistoryEvent[]) =>
  new Set(events.flatMap(({ job }) => job?.agentVersion.id ?? [])).size > 1

const JobMark = ({ x, y, isCandidate }: Place & { isCandidate?: boolean }) => (
  <Circle cx={x} cy={y} r={4} strokeWidth={1.5} className={isCandidate ? 'fill-raised stroke-muted' : 'fill-accent'} />
)

const ReleaseMark = ({ x, y, isRollback }: Place & { isRollback?: boolean }) => {
  const tip = isRollback ? 5 : -5
  const points: [number, number][] = [
    [x, y + tip],
    [x - 5, y - tip],
    [x + 5, y - tip],
  ]
  return <Polygon points={points} className={isRollback ? 'fill-bad' : 'fill-good'} />
}

function Tooltip({ at, job, decision, line }: HistoryEvent) {
  return (
    <>
      {job && (
        <>
          <p className="font-medium">
            {nameVersion(job.agentVersion)}
            {job.promptVersion && ` with ${nameVersion(job.promptVersion)}`}
          </p>
          <RateText {...job.summary} />
          <p className="text-muted">
            On {nameVersion(job.datasetVersion)}
            {line === null && ', as a candidate'}
          </p>
        </>
      )}
      {decision && (
        <>
          <p className="font-medium">
            {decision.version.artifact.name}: {decision.headline}
          </p>
          {decision.rationale && <p>{truncate(decision.rationale, 120)}</p>}
          <p className="text-muted">By {decision.actor.name}</p>
        </>
      )}
      <p className="text-muted">{formatTime(at)}</p>
    </>
  )
}

function Marks({ events, isPrompt, area }: { events: HistoryEvent[]; isPrompt: boolean; area: SlotArea }) {
  const { x, y, top, bottom, left, right, slotWidth } = area
  const points = events.flatMap(({ job, line }, index) =>
    job && job.summary.passRate !== null ? { job, line, x: x(index), y: y(job.summary.passRate) } : [],
  )
  const lines = [...new Set(points.flatMap(({ line }) => line ?? []))]
  const [first, last] = [events[0], events.at(-1)].map((event) => event && formatTime(event.at))
  const isRoomy = slotWidth >= 22
  const namesBoth = isPrompt && hasSeveralAgentVersions(events)
  return (
    <>
      {events.map(
        ({ decision }, index) =>
          decision && (
            <g key={decision.id}>
              <Line
                from={{ x: x(index), y: top - 4 }}
                to={{ x: x(index), y: bottom }}
                strokeDasharray="3 3"
                className="stroke-muted/60"
              />
              <ReleaseMark x={x(index)} y={top - 11} isRollback={decision.isRollback} />
              {isRoomy && (
                <text x={x(index)} y={top - 21} textAnchor="middle" className="fill-ink">
                  {slotWidth >= 70 && !isPrompt && getArtifactKindKey(decision.version.id) === 'prompts' && 'prompt '}v
                  {decision.version.number}
                </text>
              )}
            </g>
          ),
      )}
      {lines.map((number) => (
        <LinePath
          key={number}
          data={points.filter(({ line }) => line === number)}
          x={(point) => point.x}
          y={(point) => point.y}
          strokeWidth={1.5}
          className="stroke-accent"
        />
      ))}
      {points.map(({ job, line, ...place }) => (
        <g key={job.id}>
          <IntervalMark
            x={place.x}
            y={y}
            interval={job.summary.passRateInterval}
            strokeWidth={3}
            className="stroke-muted/30"
          />
          <JobMark {...place} isCandidate={line === null} />
          {(namesBoth ? slotWidth >= 44 : isRoomy) && (
            <text x={place.x} y={bottom + 16} textAnchor="middle">
              v{(isPrompt ? job.promptVersion : job.agentVersion)?.number}
              {namesBoth && `${slotWidth >= 100 ? ', agent ' : '/'}v${job.agentVersion.number}`}
            </text>
          )}
        </g>
      ))}
      <text x={left} y={bottom + 32}>
        {first}
      </text>
      <text x={right} y={bottom + 32} textAnchor="end">
        {last !== first && last}
      </text>
    </>
  )
}

export function PassRateHistory({
  history: { series, chosen, events },
  isPrompt,
}: {
  history: History
  isPrompt: boolean
}) {
  const [, change] = useUrlState()
  const [openJob, openRecord] = [useOpenJob(), useOpenPage('record/$id')]
  const names = series.map(({ key, agent, dataset, profile }): [string, string] => [
    key,
    `${isPrompt ? `${agent.distinctName} on` : 'On'} ${dataset.distinctName}${profile ? `, graded by ${profile.distinctName}` : ''}`,
  ])
  const jobs = events.flatMap(({ job }) => job ?? [])
  const lowest = Math.min(...jobs.map(({ summary }) => summary.passRateInterval?.low ?? 1))
  return (
    <Card
      title="Pass rate over time"
      aside={
        names.length === 1 ? (
          <span className="min-w-0 flex-1 truncate text-right">{names[0]?.[1]}</span>
        ) : (
          <select
            aria-label="Results to draw"
            className="control w-auto max-w-3/5 min-w-0 text-ink"
            value={chosen.key}
            onChange={(event) => change({ series: event.target.value }, { replace: true, samePage: true })}
          >
            <Options options={names} />
          </select>
        )
      }
    >
      <SlotPlot
        label="Pass rate over time"
        noun="job and release"
        height={196}
        margin={{ top: 34, bottom: 36 }}
        axis={createRateAxis(lowest)}
        slots={events}
        tooltip={(event) => <Tooltip {...event} />}
        open={({ job, decision }) => void (job ? openJob(job.id) : openRecord(decision?.id))}
      >
        {(area) => <Marks {...{ events, isPrompt, area }} />}
      </SlotPlot>
      <div className="flex flex-wrap justify-between gap-x-6 gap-y-1 text-xs text-muted">
        <Legend
          entries={[
            ['Released', <JobMark key="job" x={6} y={6} />],
            ['Candidate', <JobMark key="candidate" x={6} y={6} isCandidate />],
            ['Promotion', <ReleaseMark key="promotion" x={6} y={6} />],
            ['Rollback', <ReleaseMark key="rollback" x={6} y={6} isRollback />],
          ]}
        />
        <p>
          {jobs.length < chosen.jobCount
            ? `The last ${jobs.length} of ${formatCount(chosen.jobCount)} whole jobs`
            : 'Whole jobs'}{' '}
          in order, with 95% intervals.
          {isPrompt && hasSeveralAgentVersions(events) && " Each has the prompt's version, then the agent's."}
          {events.some(({ line }) => line !== null && line > 1) &&
            ' The line breaks where the items or their grading changed.'}
        </p>
      </div>
    </Card>
  )
}
