// Each of Brok's intents and briefs, and an investigation, through GraphQL on the estate and on one a tenth its size.
import { BRIEF_KINDS } from '../src/brok/briefs/briefs.ts'
import { QUESTIONS } from '../src/brok/questions.ts'
import { onBothEstates, type Reads } from './record.ts'

const TOLD = 'text basis references { id kind title state }'
const ANSWER = `verdict { state headline } steps { ${TOLD} } impact { ${TOLD} } recommendations { text path } followUps { question }`
const OF_A_PROJECT = ['LATENCY_CHANGE', 'COST_CHANGE']

const READS: Reads = {
  Investigation: ({ job }) =>
    `{ investigation(job: "${job}") { verdict { headline } answers { statements { ${TOLD} } } timeline { nodes { statement { ${TOLD} } } } } }`,
  'Root cause': ({ job }) =>
    `{ evaluationJob(id: "${job}") { rootCause { findings { explanation pattern { id } examples { title } } } } }`,
  'Advice on an agent': ({ agent }) => `{ advice(subject: "${agent}") { recommendations { nodes { title why } } } }`,
  'Advice on the project': ({ project }) =>
    `{ advice(subject: "${project}") { recommendations { nodes { title why } } } }`,
}
for (const [intent, words] of Object.entries(QUESTIONS))
  READS[intent] = ({ project, agent }) =>
    `{ ask(project: "${project}", question: "${words('it')}" ${words.length === 0 || OF_A_PROJECT.includes(intent) ? '' : `about: "${agent}"`}) { ${ANSWER} } }`
for (const kind of Object.keys(BRIEF_KINDS))
  READS[`${kind} brief`] = ({ project }) => `{ brief(project: "${project}", kind: ${kind}) { ${ANSWER} } }`

export const brok = onBothEstates(READS, 20)
