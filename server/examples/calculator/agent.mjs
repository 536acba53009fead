// One answer: recall the last result, look up the question's wordings, work it out, and remember the result.
// The attributes are those of the OpenTelemetry GenAI conventions, which Forge's debugger reads.
import { calculate, findWordings, toExpression } from './solve.mjs'

/**
 * @typedef {Record<string, string | number>} Attributes
 * @typedef {{ note(attributes: Attributes): unknown, step: Step }} Inside
 * @typedef {<T>(name: string, attributes: Attributes, work: (inside: Inside) => T | Promise<T>) => Promise<T>} Step
 */

/** @type {Step} */
export const untraced = async (_name, _attributes, work) => work({ note() {}, step: untraced })

const MAX_CONVERSATIONS = 1000

/** @type {Map<string, number>} */
const lastAnswers = new Map()

/** @param {string} operation */
const inMemory = (operation) => ({ 'gen_ai.operation.name': operation, 'gen_ai.memory.store.id': 'last-answer' })

/** @param {number | undefined} value */
const asRecords = (value) => ({
  'gen_ai.memory.records': JSON.stringify(value === undefined ? [] : [{ content: value }]),
})

/** @param {Step} step @param {string} conversation */
const recall = (step, conversation) =>
  step('search_memory last-answer', inMemory('search_memory'), ({ note }) => {
    const last = lastAnswers.get(conversation)
    note(asRecords(last))
    return last
  })

/** @param {Step} step @param {string} conversation @param {number} value */
const remember = (step, conversation, value) =>
  step('upsert_memory last-answer', { ...inMemory('upsert_memory'), ...asRecords(value) }, () => {
    lastAnswers.delete(conversation)
    lastAnswers.set(conversation, value)
    if (lastAnswers.size > MAX_CONVERSATIONS) lastAnswers.delete(lastAnswers.keys().next().value ?? '')
  })

/** @param {Step} step @param {string} question @param {string[] | undefined} skills */
function retrieve(step, question, skills) {
  const search = { 'gen_ai.data_source.id': 'wordings', 'gen_ai.retrieval.query.text': question }
  return step('retrieval wordings', { 'gen_ai.operation.name': 'retrieval', ...search }, ({ note }) => {
    const found = findWordings(question, skills)
    const documents = found.map(({ id, score, about }) => ({ id, score, content: about }))
    note({ 'gen_ai.retrieval.documents': JSON.stringify(documents.sort((a, b) => b.score - a.score)) })
    return found
  })
}

/** @param {Step} step @param {string} expression @param {boolean} precedence */
function useTool(step, expression, precedence) {
  const call = {
    'gen_ai.tool.name': 'calculate',
    'gen_ai.tool.call.arguments': JSON.stringify({ expression, precedence }),
  }
  return step('execute_tool calculate', { 'gen_ai.operation.name': 'execute_tool', ...call }, ({ note }) => {
    const value = calculate(expression, precedence)
    note({ 'gen_ai.tool.call.result': String(value) })
    return value
  })
}

/**
 * @typedef {object} Settings
 * @property {string[]} [skills] Which groups of wordings it understands. All but `roots` by default.
 * @property {boolean} [precedence] False works strictly from left to right.
 */

/** @param {Step} step @param {string} question @param {string} conversation Empty for none. @param {Settings} settings */
export async function answer(step, question, conversation, { skills, precedence = true } = {}) {
  const last = conversation ? await recall(step, conversation) : undefined
  const expression = toExpression(question, await retrieve(step, question, skills), last)
  const value = await useTool(step, expression, precedence).catch(() => null)
  if (value === null) return 'I cannot work that out.'
  if (conversation) await remember(step, conversation, value)
  return `The answer is ${value}.`
}
