import type { DatasetItem } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadWithColumns } from './item-heads.ts'
import { datasetContent } from './item.ts'
import { readScenario } from './scenario.ts'

export async function loadScenario(ctx: Context, item: DatasetItem) {
  const content = datasetContent(await loadVersion(ctx, item.versionId))
  return readScenario(content, content.roles ? await loadWithColumns(ctx, item) : item)
}
