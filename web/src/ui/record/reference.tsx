import clsx from 'clsx'
import {
  BadgeCheck,
  BookOpen,
  Building2,
  Cpu,
  Eye,
  FlaskConical,
  FolderKanban,
  GitCommitHorizontal,
  History,
  Play,
  Plug,
  Rows3,
  Scale,
  Signpost,
  type LucideIcon,
} from 'lucide-react'
import { graphql, type Schema } from '../../api/graphql.ts'
import { humanizeName } from '../display/format.ts'
import { ARTIFACT_KIND_INFO } from '../artifacts/kinds.ts'
import { OpenLink } from '../navigation/links.tsx'
import { RecordState } from './labels.tsx'

export const REFERENCE_ICONS: Record<Schema<'ReferenceKind'>, LucideIcon> = {
  ORGANIZATION: Building2,
  PROJECT: FolderKanban,
  PROVIDER: Plug,
  MODEL: Cpu,
  AGENT: ARTIFACT_KIND_INFO.agents.Icon,
  PROMPT: ARTIFACT_KIND_INFO.prompts.Icon,
  DATASET: ARTIFACT_KIND_INFO.datasets.Icon,
  PROFILE: ARTIFACT_KIND_INFO.profiles.Icon,
  VERSION: GitCommitHorizontal,
  EVALUATION: FlaskConical,
  ITEM: Rows3,
  RUN: Play,
  OBSERVATION: Eye,
  EVIDENCE: Scale,
  DECISION: Signpost,
  CLAIM: BadgeCheck,
  KNOWLEDGE: BookOpen,
  PRECEDENT: History,
}

export const REFERENCE = graphql('fragment CitedReference on Reference { id kind title }')

export interface ReferenceData {
  id: string
  kind: Schema<'ReferenceKind'>
  title: string
  state?: Schema<'State'> | null
}

/** The inside of a link to a reference, for a link that leads somewhere other than its page. */
export function ReferenceName({ kind, title, state }: Omit<ReferenceData, 'id'>) {
  const Icon = REFERENCE_ICONS[kind]
  return (
    <>
      <Icon role="img" aria-label={humanizeName(kind)} className="text-muted" />
      <span title={title} className="truncate">
        {title}
      </span>
      {state && (
        <span className="ml-auto flex pl-1.5 text-xs">
          <RecordState state={state} />
        </span>
      )}
    </>
  )
}

/** Leads to the page of any id, in whichever project it is. */
export const ReferenceLink = ({ id, className, ...name }: ReferenceData & { className?: string }) => (
  <OpenLink
    id={id}
    className={clsx('inline-flex max-w-full items-center gap-1.5 align-top hover:text-accent', className)}
  >
    <ReferenceName {...name} />
  </OpenLink>
)

/** These bear the title of their job, and are often cited beside it. */
const NAMED_AFTER_A_JOB = new Set<ReferenceData['kind']>(['OBSERVATION', 'EVIDENCE', 'PRECEDENT'])

export const References = ({ references }: { references: ReferenceData[] }) => (
  <span className="flex flex-col items-start empty:hidden">
    {references.map((reference) => (
      <ReferenceLink
        key={reference.id}
        {...reference}
        title={
          NAMED_AFTER_A_JOB.has(reference.kind)
            ? `${humanizeName(reference.kind)}: ${reference.title}`
            : reference.title
        }
        className="link min-h-6 [&>svg]:size-3.5"
      />
    ))}
  </span>
)
