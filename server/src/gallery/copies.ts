// A project's copy of a template's dataset, prompt or profile.
import { slugify } from '@broks-forge/sdk/text'
import type { Artifact, ArtifactKind } from '../../generated/prisma/client.ts'
import { datasets } from '../imports/datasets.ts'
import { profiles } from '../metrics/profiles.ts'
import type { Context } from '../platform/context.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { prompts } from '../prompts/prompts.ts'
import { visibleArtifacts } from '../versions/artifacts.ts'
import type { GalleryTemplate } from './template.ts'

const VERSIONING_BY_KIND = { DATASET: datasets, PROMPT: prompts, PROFILE: profiles }

interface Part {
  kind: keyof typeof VERSIONING_BY_KIND
  content: object
  remarks: string[]
}

async function findFreeName(ctx: Context, projectId: string, kind: ArtifactKind, wanted: string) {
  const where = { projectId, kind, slug: { startsWith: slugify(wanted) } }
  const taken = new Set((await ctx.db.artifact.findMany({ where, select: { slug: true } })).map(({ slug }) => slug))
  let name = wanted
  for (let nth = 2; taken.has(slugify(name)); nth++) name = `${wanted} ${nth}`
  return name
}

async function loadFirstVersion(ctx: Context, artifact: Artifact) {
  return { ...(await ctx.db.version.findFirstOrThrow({ where: { artifactId: artifact.id, number: 1 } })), artifact }
}

/**
 * A copy is found by a fingerprint in `details`, which users cannot write, never by its name, and its first version is the template's. So no
 * artifact that exists is ever changed, whoever made or edited it. Call it in a transaction that holds the gallery's lock.
 */
export async function ensureCopy(
  ctx: Context,
  projectId: string,
  template: GalleryTemplate,
  { kind, content, remarks }: Part,
) {
  const details = { gallery: fingerprint([template.key, content]) }
  const existing = await ctx.db.artifact.findFirst({
    where: {
      ...visibleArtifacts(ctx),
      projectId,
      kind,
      status: 'ACTIVE',
      deletedAt: null,
      details: { equals: details },
    },
    orderBy: { id: 'asc' },
  })
  if (existing) return loadFirstVersion(ctx, existing)

  const notes = [`From the gallery's ${template.title} template.`, ...remarks].join(' ')
  const name = await findFreeName(ctx, projectId, kind, `${template.title} (gallery)`)
  const fields = { project: `project:${projectId}`, name, description: notes, tags: ['gallery'] }
  return loadFirstVersion(
    ctx,
    await VERSIONING_BY_KIND[kind].create(ctx, fields, { ...content, notes }, async () => ({ details })),
  )
}
