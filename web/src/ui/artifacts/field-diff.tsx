import { hasChangedCode } from '@broks-forge/sdk/comparison-wording'
import { labelPath } from '@broks-forge/sdk/field-labels'
import { formatMetricLabel } from '../../api/metric-names.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { shortenHash } from '../display/format.ts'
import { TextBlock } from '../display/text.tsx'

export const FIELD_CHANGE = graphql(
  'fragment FieldChange on FieldChange { path metric isMove before after words { kind text } }',
)

type FieldChange = FragmentOf<typeof FIELD_CHANGE>

// Struck through and bold, so that the change does not rest on colour alone.
const Removed = ({ text }: { text: string | null | undefined }) =>
  text && <del className="rounded-xs bg-bad-soft text-bad">{text}</del>
const Added = ({ text }: { text: string | null | undefined }) =>
  text && <ins className="rounded-xs bg-good-soft font-semibold text-good no-underline">{text}</ins>

export function InlineDiff({ before, after }: Record<'before' | 'after', string | null | undefined>) {
  return before === after ? (
    before
  ) : (
    <>
      <Removed text={before} /> <Added text={after} />
    </>
  )
}

const Words = ({ words }: Pick<FieldChange, 'words'>) =>
  words.map(({ kind, text }, index) =>
    kind === 'SAME' ? text : kind === 'ADDED' ? <Added key={index} text={text} /> : <Removed key={index} text={text} />,
  )

const Unset = () => <span className="text-muted">not set</span>

const Values = ({ before, after }: FieldChange) => (
  <>
    {before === null ? <Unset /> : <Removed text={before || '""'} />} <span className="text-muted">→</span>{' '}
    {after === null ? <Unset /> : <Added text={after || '""'} />}
  </>
)

/** A short value, or one word such as a URL, reads better whole than in pieces. */
const isShort = ({ before, after }: FieldChange) => /^(.{0,39}|\S{0,240})$/s.test(`${before}${after}`)

const labelChange = ({ path, metric }: Pick<FieldChange, 'path' | 'metric'>) =>
  metric ? `${formatMetricLabel(metric)}: ${labelPath(path.slice(path.indexOf('.') + 1))}` : labelPath(path)

const CodeChange = ({ before, after, ...rest }: FieldChange) => (
  <TextBlock label={labelChange(rest)} mono>
    {before && after && <span className="font-sans">The code changed. Forge keeps only its hash: </span>}
    <Values {...rest} before={before && shortenHash(before)} after={after && shortenHash(after)} />
  </TextBlock>
)

const Move = ({ metric, before, after }: FieldChange) => (
  <p className="wrap-anywhere">
    <span className="font-medium">{metric && formatMetricLabel(metric)}</span> moved from place {before} to place{' '}
    {after}.
  </p>
)

export const FieldChanges = ({ fields }: { fields: FieldChange[] }) =>
  fields.map((field) =>
    field.isMove ? (
      <Move key={field.path} {...field} />
    ) : hasChangedCode([field]) ? (
      <CodeChange key={field.path} {...field} />
    ) : (
      <TextBlock key={field.path} label={labelChange(field)} mono>
        {isShort(field) ? <Values {...field} /> : <Words words={field.words} />}
      </TextBlock>
    ),
  )
