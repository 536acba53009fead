// Each of Brok's intents and briefs, and an investigation, through GraphQL on the estate and on one a tenth its size.
import { BRIEF_KINDS } from '../src/brok/briefs/briefs.ts'
import { INTENT_QUESTIONS, type IntentName } from '../src/brok/questions.ts'
import { buildEstate } from './estate.ts'
import { onBothEstates, type Reads } from './record.ts'

const TOLD = 'text basis references { id kind title state }'
const ANSWER = `verdict { state headline } steps { ${TOLD} } impact { ${TOLD} } recommendations { text path } followUps { question }`
const OF_A_PROJECT = ['LATENCY_CHANGE', 'COST_CHANGE']

export const DIAGNOSES = {
  Investigation: ({ job }) =>
    `{ investigation(job: "${job}") { verdict { headline } answers { statements { ${TOLD} } } timeline { nodes { statement { ${TOLD} } } } } }`,
  'Root cause': ({ job }) =>
    `{ evaluationJob(id: "${job}") { rootCause { findings { explanation pattern { id } examples { title } } } } }`,
  'Advice on an agent': ({ agent }) => `{ advice(subject: "${agent}") { recommendations { nodes { title why } } } }`,
  'Advice on the project': ({ project }) =>
    `{ advice(subject: "${project}") { recommendations { nodes { title why } } } }`,
} satisfies Reads

export function intentRead(intent: IntentName): Reads[string] {
  const words = INTENT_QUESTIONS[intent]
  return ({ project, agent }) =>
    `{ ask(project: "${project}", question: "${words('it')}" ${words.length === 0 || OF_A_PROJECT.includes(intent) ? '' : `about: "${agent}"`}) { ${ANSWER} } }`
}

export const briefRead =
  (kind: string): Reads[string] =>
  ({ project }) =>
    `{ brief(project: "${project}", kind: ${kind}) { ${ANSWER} } }`

export const BROK_READS: Reads = { ...DIAGNOSES }
for (const intent of Object.keys(INTENT_QUESTIONS) as IntentName[]) BROK_READS[intent] = intentRead(intent)
for (const kind of Object.keys(BRIEF_KINDS)) BROK_READS[`${kind} brief`] = briefRead(kind)

export const brok = onBothEstates(BROK_READS, 20, buildEstate)
