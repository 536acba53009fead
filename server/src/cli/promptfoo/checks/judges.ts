// The assertions that a model grades. Forge's judge has its own prompt, and is given their criteria.
import { escapeBraces } from '@broks-forge/sdk/prompt'
import type { ModelProviders } from '../agents/models.ts'
import type { Columns } from '../columns.ts'
import { parseProviders, type Provider } from '../config/providers.ts'
import { renderTemplate, type Vars } from '../config/template.ts'
import type { Reading } from '../config/reading.ts'
import type { Case } from '../config/tests.ts'
import { LeftOver } from '../report.ts'
import { withEnvReads, type Scripts } from '../scripts.ts'
import { isRecord, parseOrUndefined, toText } from '../runtime/assertion.ts'
import type { Assertion } from './assertions.ts'

/** As promptfoo chooses them where it finds a key for OpenAI. */
const DEFAULT_GRADERS = {
  text: 'openai:gpt-6-sol',
  embedding: 'openai:embedding:text-embedding-3-large',
  moderation: 'openai:moderation:omni-moderation-latest',
}

export interface Grading extends Reading {
  models: ModelProviders
  columns: Columns
  scripts: Scripts
  /** The config's, which a grader may be named after. */
  providers: Provider[]
}

export function findGrader(
  kind: keyof typeof DEFAULT_GRADERS,
  given: unknown,
  place: string,
  grading: Grading,
): Provider {
  const { source, providers } = grading
  const isByKind =
    isRecord(given) && (kind in given || (!given.id && Object.keys(DEFAULT_GRADERS).some((key) => key in given)))
  const chosen = isByKind ? given[kind] : given
  const named = providers.find(({ id, label }) => typeof chosen === 'string' && (label ?? id) === chosen)
  const [grader] = named ? [named] : parseProviders(chosen ?? {}, place, source)
  // promptfoo passes over a model for text where it needs another kind.
  const isForText =
    kind !== 'text' && !isByKind && !/embed|similarity|extraction|moderation|\.([cm]?[jt]s|py)$/.test(grader?.id ?? '')
  if (!grader || (isForText && grader.id)) return findGrader(kind, undefined, place, grading)
  return { ...grader, id: grader.id || DEFAULT_GRADERS[kind] }
}

const question = ({ vars }: Case) => (typeof vars.query === 'string' ? `this question: ${vars.query}` : 'the input')

/** How an answer may stand to its reference, with the score that `options.factuality` may replace. */
const FACTUALITY: [key: string, score: number, relation: string][] = [
  ['subset', 1, 'It says less than the reference, and agrees with it'],
  ['superset', 1, 'It says more than the reference, and agrees with it'],
  ['agree', 1, 'It has the same details'],
  ['disagree', 0, 'It disagrees with the reference'],
  ['differButFactual', 1, 'It differs only in ways that do not bear on the facts'],
]

function describeFactuality({ value }: Assertion, { options: { factuality } }: Case) {
  if (!factuality)
    return `The answer does not disagree with this reference on any fact. It may say more or less than the reference does.\n\n${String(value)}`
  const lines = FACTUALITY.map(([key, usual, relation]) => {
    const score = (isRecord(factuality) ? factuality[key] : undefined) ?? usual
    if (score !== 0 && score !== 1) throw new LeftOver('Only scores of 0 and 1 in options.factuality are converted.')
    return `- ${relation}: ${score}`
  })
  return `Compare the answer's facts with the reference, and give the score of the line that fits.\n${lines.join('\n')}\n\nReference:\n${String(value)}`
}

type Describe = (assertion: Assertion, test: Case) => string

/** Each type's rubric, and its threshold if that is not the judge's own. */
const RUBRICS = new Map(
  Object.entries<[Describe, number?]>({
    'llm-rubric': [({ value }) => toText(value ?? '')],
    'model-graded-closedqa': [({ value }) => `The answer meets this criterion: ${String(value)}`],
    factuality: [describeFactuality],
    'model-graded-factuality': [describeFactuality],
    'g-eval': [
      ({ value }) =>
        Array.isArray(value)
          ? `Score each of these criteria, and give the mean:\n- ${value.join('\n- ')}`
          : String(value),
    ],
    'trajectory:goal-success': [
      ({ value }) => `The agent's actions reached this goal: ${toText(isRecord(value) ? value.goal : value)}`,
    ],
    'answer-relevance': [(_assertion, test) => `The answer addresses ${question(test)}`, 0.5],
    'conversation-relevance': [
      (_assertion, { vars: { _conversation: turns } }) =>
        turns
          ? `Leave the answer aside. Give the share of these outputs that are relevant to the conversation up to them:\n${toText(turns)}`
          : 'The answer is relevant to the conversation.',
      0.5,
    ],
    'context-recall': [
      ({ value }) =>
        `Leave the answer aside. Give the share of these statements that the context supports:\n${String(value)}`,
      0.5,
    ],
    'context-relevance': [
      (_assertion, test) =>
        `Leave the answer aside. Give the share of the context that is needed to answer ${question(test)}`,
      0.5,
    ],
    'context-faithfulness': [() => "Give the share of the answer's claims that the context supports.", 0.5],
  }),
)

const isSimilarity = (type: string) => /^similar(:(cosine|dot|euclidean))?$/.test(type)

export const isJudged = ({ type }: Assertion) => isSimilarity(type) || type === 'moderation' || RUBRICS.has(type)

/** A prompt of the user's own becomes the rubric, and names the answer where it would have quoted it. */
function fillRubricPrompt(given: unknown, { value }: Assertion, { vars }: Case, { source, env }: Reading) {
  const loaded = source.loadAll(given)
  const parsed = typeof loaded === 'string' ? (parseOrUndefined(loaded) ?? loaded) : loaded
  const texts = [parsed].flat().map((message: unknown) => toText(isRecord(message) ? message.content : message))
  const [output, input] = ['(the answer)', '(the input)']
  const values = { ...vars, output, completion: output, input, rubric: value, criteria: value, ideal: value }
  return renderTemplate(texts.join('\n\n'), values, env)
}

function readJudged(assertion: Assertion, test: Case, grading: Grading) {
  const { written, type, place, threshold } = assertion
  const kind = isSimilarity(type) ? 'embedding' : type === 'moderation' ? type : 'text'
  const grader = findGrader(kind, written.provider ?? test.options.provider, place, grading)
  const model = grading.models.convert(grader, test.blockers)
  const [describe, fallback] = RUBRICS.get(type) ?? []
  if (!describe) return { model, threshold }
  const readsContext = type.startsWith('context-')
  if (readsContext && !written.contextTransform && !test.vars.context)
    throw new LeftOver(`${written.type} needs a variable named context.`)
  grading.report.note(
    "Forge's judge has its own prompt, so a model may grade a close case otherwise than in promptfoo.",
  )
  const ownPrompt = written.rubricPrompt ?? test.options.rubricPrompt
  const rubric = ownPrompt ? fillRubricPrompt(ownPrompt, assertion, test, grading) : describe(assertion, test)
  return { model, rubric: rubric.trim(), readsContext, threshold: threshold ?? fallback }
}

/** Undefined if only a scorer can grade it. */
export function toJudgedMetric(assertion: Assertion, test: Case, grading: Grading): Vars | undefined {
  const { written, type, value, isNegated, weight } = assertion
  if (/^(moderation|similar:(dot|euclidean))$/.test(type) || written.contextTransform) return undefined
  const {
    model: { parameters, ...model },
    rubric,
    readsContext,
    threshold,
  } = readJudged(assertion, test, grading)
  // A judge's verdict counts too, so a threshold of 0 does not pass everything. A weight of 0 does.
  const least = type === 'llm-rubric' ? threshold || undefined : threshold
  const shared = weight === 0 ? { threshold: 0 } : { threshold: least, ...(isNegated && { negate: true }) }
  if (rubric === undefined) {
    const values = Array.isArray(value) ? value.map(String).map(escapeBraces) : escapeBraces(String(value))
    return { type: 'SEMANTIC_SIMILARITY', value: values, ...model, ...shared }
  }
  const context = readsContext ? grading.columns.vars.get('context') : undefined
  return { type: 'LLM_JUDGE', rubric: escapeBraces(rubric) || undefined, context, ...model, parameters, ...shared }
}

/** The members that a scorer's assertion needs to ask the model itself. */
export function toJudgedLiteral(assertion: Assertion, test: Case, grading: Grading) {
  const { written, type, value, isNegated, place } = assertion
  const { model, rubric, readsContext, threshold } = readJudged(assertion, test, grading)
  const endpoint = grading.models.toEndpoint(model)
  grading.report.note(`${place} is graded by a scorer that calls the model itself, so Forge does not count its cost.`)
  const isByScore = type === 'g-eval' || RUBRICS.get(type)?.[1] !== undefined
  const known = rubric === undefined ? type.replace(':cosine', '') : isByScore ? 'g-eval' : 'llm-rubric'
  return {
    type: isNegated ? `not-${known}` : known,
    threshold,
    value: rubric ?? value,
    contextTransform: readsContext
      ? grading.scripts.fromTransform(written.contextTransform ?? 'context.vars.context')
      : undefined,
    grader: withEnvReads(endpoint),
  }
}
