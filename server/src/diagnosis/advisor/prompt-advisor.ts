import { truncate, formatCount, formatList, pluralize } from '@broks-forge/sdk/format'
import { extractPromptText } from '@broks-forge/sdk/prompt'
import { parseTemplate, listPlaceholders, type ParsedTemplate } from '@broks-forge/sdk/template'
import type { Thresholds } from '../../platform/thresholds.ts'
import { compact } from '../statements.ts'
import type { PromptFacts } from './facts.ts'
import { checkVersion, type Issue, type AdvisorResult } from './findings.ts'
import { findFirstConflict } from './prompt-conflicts.ts'
import { isUntrustedVariable, findUndelimitedVariables } from './prompt-injection.ts'

const quoteLine = (text: string) => `"${truncate(text, 120)}"`

const formatShortList = (words: string[]) =>
  formatList(words.length > 5 ? [...words.slice(0, 4), `${formatCount(words.length - 4)} more`] : words)

const EXAMPLE =
  /^(?:[{}[\]"|<>]|(?:q|a|question|answer|input|output|user|assistant|customer|agent|example|response|reply|label|good|bad)(?: \d+)?:)/i

function parseLines(source: string) {
  let isCode = false
  return source.split('\n').map((written) => {
    const text = written.trim().replace(/\s+/g, ' ')
    const isFence = /^(```|~~~)/.test(text) && !/^.{4,}(```|~~~)$/.test(text)
    if (isFence) isCode = !isCode
    return { text, isCode: isCode || isFence }
  })
}

type Line = ReturnType<typeof parseLines>[number]

function checkRepetition(prose: string[]): Issue | null {
  const [seen, repeated] = [new Set<string>(), new Map<string, string>()]
  for (const line of prose) {
    const words = line.replace(/^(?:[-*•]|\d+[.)]) /, '').toLowerCase()
    if (words.length < 20 || !/\p{L}{2}/u.test(words) || words.endsWith(':') || words.startsWith('#')) continue
    if (seen.has(words)) repeated.set(words, line)
    seen.add(words)
  }
  const [first] = repeated.values()
  if (!first) return null
  return {
    pattern: 'PROMPT_REPETITION',
    severity: 'LOW',
    title: 'Remove repeated lines',
    why: `${pluralize(repeated.size, 'line')} ${repeated.size === 1 ? 'stands' : 'stand'} more than once, such as ${quoteLine(first)}`,
  }
}

function checkContradiction(prose: string[]): Issue | null {
  const pair = findFirstConflict(prose)
  if (!pair) return null
  return {
    pattern: 'PROMPT_CONTRADICTION',
    severity: 'HIGH',
    basis: 'INFERRED',
    title: 'Settle two instructions that conflict',
    why: `It says both ${quoteLine(pair[0])} and ${quoteLine(pair[1])}`,
  }
}

function checkDelimiters(template: ParsedTemplate): Issue | null {
  const unfenced = findUndelimitedVariables(template)
  const inline = unfenced.filter(({ isInline }) => isInline)
  const names = [...new Set((inline.length > 0 ? inline : unfenced).map(({ name }) => name))]
  const [first] = names
  if (!first) return null
  const tag = first.replace(/[^\p{L}\p{N}]+/gu, '_')
  const place = inline.length > 0 ? 'inside an instruction' : 'on a line apart, with nothing to mark where it ends'
  return {
    pattern: 'PROMPT_INJECTION_RISK',
    severity: inline.length > 0 ? 'MEDIUM' : 'INFO',
    basis: 'INFERRED',
    title: 'Fence off outside text',
    why: `The text of ${formatShortList(names.map((name) => `{{${name}}}`))} stands ${place}, so the model may take it for orders.`,
    howToFix: `Write <${tag}>{{${first}}}</${tag}>, and say that what stands between the tags is data.`,
  }
}

// Not after what makes it a path, a shell variable, LaTeX or a part of a longer brace.
const SINGLE_BRACES = /(?<![\w{}$\\/^#%=])\{([A-Za-z_]\w{0,60})\}(?![}/])/g
const DESCRIBES_FORMAT = /\b(format|form|pattern|template|shape|placeholders?|sets?)\b/i

function checkSingleBraces(lines: Line[]): Issue | null {
  const names = new Set<string>()
  let isForm = false
  for (const { text, isCode } of lines) {
    // "Use this format:" also covers the lines under it.
    isForm = text !== '' && (DESCRIBES_FORMAT.test(text) || isForm)
    if (!text.includes('{')) continue
    for (const [token, name = ''] of text.replace(/`[^`]{1,200}`/g, '').matchAll(SINGLE_BRACES)) {
      if (isCode ? token === text && isUntrustedVariable(name) : !isForm || name === 'input') names.add(name)
    }
  }
  const [first] = names
  if (!first) return null
  return {
    pattern: 'PROMPT_PLACEHOLDER_TYPO',
    severity: [...names].some(isUntrustedVariable) ? 'HIGH' : 'MEDIUM',
    basis: 'INFERRED',
    title: 'Double the braces of a placeholder',
    why: `The model gets ${formatShortList([...names].map((name) => `{${name}}`))} as written, because only double braces are filled in.`,
    howToFix: `Write {{${first}}} if a value belongs there, and preview the prompt with an item.`,
  }
}

export function checkPromptText(stored: string, { promptCharacters, promptVariables }: Thresholds): Issue[] {
  const source = extractPromptText(stored)
  const [template, lines] = [parseTemplate(source), parseLines(source)]
  const variables = new Set(listPlaceholders(template).map(({ name }) => name)).size
  const prose = lines.filter(({ text, isCode }) => !isCode && !EXAMPLE.test(text)).map(({ text }) => text)
  return compact<Issue>([
    source.length > promptCharacters && {
      pattern: 'PROMPT_BLOAT',
      severity: 'MEDIUM',
      title: 'Shorten the prompt',
      why: `It has ${formatCount(source.length)} characters, over the ${formatCount(promptCharacters)} advised, and every call sends them all.`,
    },
    variables > promptVariables && {
      pattern: 'PROMPT_BLOAT',
      severity: 'LOW',
      title: 'Use fewer variables',
      why: `It has ${formatCount(variables)} variables, over the ${formatCount(promptVariables)} advised.`,
      howToFix: 'Write values that never vary into the text, and split a prompt that serves several tasks.',
      expectedImprovement: 'A prompt that is easier to review, and fits more datasets.',
    },
    checkRepetition(prose),
    checkContradiction(prose),
    checkDelimiters(template),
    checkSingleBraces(lines),
  ])
}

export function advisePrompt(prompt: PromptFacts, thresholds: Thresholds): AdvisorResult {
  const id = `prompt-version:${prompt.id}`
  return { findings: checkVersion(id, id, prompt, (source) => checkPromptText(source, thresholds)), wouldHelp: null }
}
