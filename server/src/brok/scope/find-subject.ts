// What a question is about. Where that is not certain, Brok asks, and never guesses.
import { escapeLike } from '@broks-forge/sdk/text'
import type { Artifact, Project, Version } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { Intent, SubjectNoun, QuestionSubject } from '../intent.ts'
import type { NamedEntity } from '../language/names.ts'
import type { ParsedQuestion } from '../language/parse-question.ts'
import type { VersionMention } from '../language/versions.ts'
import { toSubjectId, toSubjectNoun, findSubjectById } from './subject.ts'

type Reading = { isCarried?: boolean; tookFor?: string | undefined }

export type FoundSubject = { subject: QuestionSubject } & Reading

export type SubjectMatch =
  | FoundSubject
  | { choices: string[]; noun: string }
  | { unknown: string; because?: string | undefined }

interface SubjectSearch {
  ctx: Context
  project: Project
  question: ParsedQuestion
  intent: Pick<Intent, 'takes' | 'needsArtifact' | 'ignoresLastTurn' | 'isOfTopic'>
  things: NamedEntity[]
  /** What the last answer was about. */
  last: QuestionSubject | null
}

const idNoun = (id: string) => id.slice(0, id.indexOf(':')) as SubjectNoun

const isAmong = (last: QuestionSubject | null, id: string) =>
  last !== null && id === toSubjectId({ artifact: last.artifact, provider: last.provider })

/** A dataset's metrics are stored as a profile of the same name, so a profile is the last choice. */
function narrowCandidates(ids: string[], { question, intent, last }: SubjectSearch) {
  const preferences = [
    (id: string) => idNoun(id) === question.noun,
    (id: string) => intent.takes.includes(idNoun(id)),
    (id: string) => idNoun(id) !== 'profile',
    (id: string) => isAmong(last, id),
  ]
  return preferences.reduce((left, isPreferred) => (left.some(isPreferred) ? left.filter(isPreferred) : left), ids)
}

/** By number or by label, and by the start of a commit. */
async function findVersionsNamed({ db }: Context, artifactIds: string[], { written }: VersionMention) {
  const number = /^v?(\d{1,9})$/i.exec(written)?.[1]
  const labels = [written, written.replace(/^v/i, '')].map((label) => label.toLowerCase())
  const commit = /^[0-9a-f]{7,}$/i.test(written) ? `${escapeLike(written.toLowerCase())}%` : null
  return db.$queryRaw<Version[]>`
    SELECT * FROM "Version" WHERE "artifactId" = ANY (${artifactIds}::uuid[]) AND (number = ${number ?? null}::int
      OR (kind = 'AGENT' AND (lower(content ->> 'label') = ANY (${labels}::text[]) OR content ->> 'gitCommit' LIKE ${commit}::text
        OR content ->> 'label' LIKE ${commit}::text)))
    ORDER BY kind, id DESC`
}

async function resolveVersions(search: SubjectSearch, artifacts: string[], owner?: Artifact): Promise<SubjectMatch> {
  const { ctx, question, last } = search
  const picked: Version[] = []
  const [, second] = question.versions
  // Of several artifacts, only one that has both versions can be meant.
  const withBoth =
    second && !owner ? (await findVersionsNamed(ctx, artifacts, second)).map(({ artifactId }) => artifactId) : []
  for (const mention of question.versions.slice(0, 2)) {
    const among = picked[0] ? [picked[0].artifactId] : withBoth.length > 0 ? withBoth : artifacts
    const all = await findVersionsNamed(ctx, among, mention)
    const carried = all.filter(({ id }) => id === last?.version?.id)
    const versions = carried.length > 0 ? carried : all
    const [version, other] = versions
    if (!version)
      return {
        unknown: mention.written,
        because: `${owner ? owner.name : 'No agent or prompt'} has ${owner ? 'no' : 'a'} version ${mention.written}.`,
      }
    if (other && picked.length === 0) return { choices: versions.map(versionId), noun: 'version' }
    picked.push(version)
  }
  const [version, otherVersion] = picked
  const written = question.versions[0]?.written ?? ''
  return {
    tookFor: written.replace(/^v/i, '') === String(version?.number) ? undefined : written,
    subject: { artifact: owner ?? (version && (await loadArtifact(ctx, version.artifactId))), version, otherVersion },
  }
}

async function resolveSubject(search: SubjectSearch, subject: QuestionSubject, extra: Reading): Promise<SubjectMatch> {
  const { artifact, provider } = subject
  const noun = toSubjectNoun(subject)
  if (noun && !search.intent.takes.includes(noun)) {
    const name = (artifact ?? provider)?.name ?? ''
    const because = `${name} is a ${noun}, and Brok cannot answer that of one.`.replace('a agent', 'an agent')
    return { unknown: name, because }
  }
  const found: SubjectMatch =
    artifact && search.question.versions.length > 0
      ? await resolveVersions(search, [artifact.id], artifact)
      : { subject }
  return 'subject' in found ? { ...found, ...extra, tookFor: extra.tookFor ?? found.tookFor } : found
}

/** The last subject, or what its job pinned if the question speaks of another kind. */
async function carryOverSubject({ ctx, question, intent, last }: SubjectSearch): Promise<QuestionSubject | null> {
  const noun = last && toSubjectNoun(last)
  if (!last || !noun) return null
  // In "What prompt does it use?", the prompt is no subject.
  const isOfItsPrompt = question.noun === 'prompt' && !intent.takes.includes('prompt')
  if (!question.noun || question.noun === noun || isOfItsPrompt) {
    // A time names jobs of its own, and so does "the last job".
    const subject =
      question.window || question.features.has('lastJob') ? { artifact: last.artifact, provider: last.provider } : last
    return intent.takes.includes(noun) ? subject : null
  }
  const pinned = {
    prompt: last.job?.promptVersionId,
    dataset: last.job?.datasetVersionId,
    profile: last.job?.profileVersionId,
  }[question.noun]
  const version = pinned ? await loadVersion(ctx, pinned) : null
  return version && { version, artifact: await loadArtifact(ctx, version.artifactId) }
}

/** For "refund-bot's prompt" and "the prompt of refund-bot": the one that the agent ran with last. */
async function findAgentPrompt({ ctx, project, question, intent }: SubjectSearch, id: string) {
  const isOfPrompt = /§ prompt\b|\bprompt (?:of|for) §/.test(question.words.join(' '))
  if (!isOfPrompt || idNoun(id) !== 'agent' || !intent.takes.includes('prompt')) return null
  const job = await ctx.db.evaluationJob.findFirst({
    where: { projectId: project.id, agentId: id.slice('agent:'.length), promptVersionId: { not: null } },
    select: { promptVersion: { select: { artifact: true } } },
    orderBy: { id: 'desc' },
  })
  const artifact = job?.promptVersion?.artifact
  return artifact ? { subject: { artifact } } : { unknown: id, because: 'No job of that agent has run with a prompt.' }
}

export async function findSubject(search: SubjectSearch): Promise<SubjectMatch> {
  const { ctx, project, question, intent, things } = search
  const open = async (id: string, extra = {}): Promise<SubjectMatch> => {
    const subject = await findSubjectById(ctx, project, id)
    return subject ? resolveSubject(search, subject, extra) : { unknown: id }
  }
  const [[id], [stranger]] = [question.ids, question.strangers]
  if (stranger) return intent.isOfTopic ? { subject: {} } : { unknown: stranger }
  if (intent.takes.length === 0) return { subject: {} }
  if (question.features.has('twoJobs')) {
    const sides = await Promise.all(question.ids.slice(0, 2).map((each) => findSubjectById(ctx, project, each)))
    const [first, second] = sides
    if (!first?.job || !second?.job) return { unknown: question.ids[first?.job ? 1 : 0] as string }
    const [earlier, later] = first.job.id < second.job.id ? [first, second] : [second, first]
    return { subject: { ...later, otherJob: earlier.job } }
  }
  if (id) return open(id)

  // "Refunds" is a topic, and not a typo for refund-bot.
  const written = question.mentions.filter(
    ({ isExact, candidates }) => isExact || !intent.isOfTopic || candidates.length === 1,
  )
  if (written.length < question.mentions.length) return { subject: {} }
  const mentions = written.map((mention) => {
    const ids = mention.candidates.map((thing) => thing.id)
    return { ...mention, ids: narrowCandidates(ids, search) }
  })
  const mention =
    mentions.find(({ ids }) => intent.takes.includes(idNoun(ids[0] ?? ''))) ??
    mentions.find(({ isOrdinary }) => !isOrdinary)
  const ofKinds = (...nouns: string[]) =>
    things.filter((thing) => nouns.includes(idNoun(thing.id))).map((thing) => thing.id)
  const toUuid = (thing: string) => thing.slice(thing.indexOf(':') + 1)
  const findVersions = (...nouns: string[]) => resolveVersions(search, ofKinds(...nouns).map(toUuid))
  if (mention) {
    // Brok answers about one thing at a time, so two agents are a choice as well.
    const alike = mentions.filter(
      ({ ids, isOrdinary }) => !isOrdinary && idNoun(ids[0] ?? '') === idNoun(mention.ids[0] ?? ''),
    )
    const choices = narrowCandidates([...new Set([mention, ...alike].flatMap(({ ids }) => ids))], search)
    const [only, other] = choices
    if (other) return { choices, noun: 'one' }
    const tookFor = mention.isExact ? undefined : mention.written
    const pinned: SubjectMatch | null = await findAgentPrompt(search, only as string)
    if (pinned) return 'subject' in pinned ? resolveSubject(search, pinned.subject, { tookFor }) : pinned
    // In "v4 on refund-cases", the version is not the dataset's.
    const isBeside = idNoun(only as string) === 'dataset' && question.words.join(' ').includes('version on §')
    const found = isBeside ? await findVersions('agent', 'prompt') : await open(only as string, { tookFor })
    const beside = mentions.find(
      ({ ids, isOrdinary }) => !isOrdinary && ids.length === 1 && idNoun(ids[0] ?? '') === 'dataset',
    )
    if (!('subject' in found) || !beside || (beside === mention && !isBeside)) return found
    const dataset = (await findSubjectById(ctx, project, beside.ids[0] as string))?.artifact
    return { ...found, subject: { ...found.subject, dataset } }
  }

  const kept = intent.ignoresLastTurn && !question.features.has('it') ? null : await carryOverSubject(search)
  if (kept) return resolveSubject(search, kept, { isCarried: true })
  const noun = intent.takes.find((taken) => taken === question.noun)
  if (question.versions.length > 0) return noun ? findVersions(noun) : findVersions('agent', 'prompt')
  if (!intent.needsArtifact && (!noun || noun === 'agent' || noun === 'provider')) return { subject: {} }
  const wanted = noun ?? 'agent'
  const [only, other] = ofKinds(wanted)
  if (!only) return { unknown: wanted, because: `The project has no ${wanted}.` }
  return other ? { choices: ofKinds(wanted), noun: wanted } : open(only, { tookFor: `the only ${wanted}` })
}
