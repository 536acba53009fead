import type { JobChoice } from './job-choices.ts'

/** The inside of a row in a list of jobs to choose from. */
export const JobLine = ({ title, detail, rate }: JobChoice) => (
  <>
    <span className="min-w-0 flex-1 py-1">
      <span className="block wrap-anywhere">{title}</span>{' '}
      <span className="block text-xs text-muted wrap-anywhere">{detail}</span>
    </span>{' '}
    <span className="whitespace-nowrap tabular-nums">{rate}</span>
  </>
)
