import { toApiSetting } from '@broks-forge/sdk/schema/json-setting'
import type { Profile } from '@broks-forge/sdk/schema/metric'
import { DatasetVersion } from '../../datasets/datasets.graphql.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { ProfileVersion } from '../../metrics/profiles.graphql.ts'
import { parseProfile } from '../../metrics/profiles.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { EvaluationJob } from '../jobs/jobs.graphql.ts'
import { parsePins } from '../jobs/pins.ts'

const Simulator = builder.objectRef<NonNullable<Profile['simulator']>>('Simulator').implement({
  description: 'The model that plays the user, for items with a goal.',
  fields: (t) => ({
    provider: t.exposeID('provider'),
    model: t.exposeString('model', { nullable: true, description: "Null for the provider's default." }),
    maxTurns: t.exposeInt('maxTurns', { description: 'The most messages that it sends in one conversation.' }),
    instructions: t.exposeString('instructions', { nullable: true }),
    parameters: t.field({ type: 'JSON', nullable: true, resolve: ({ parameters }) => toApiSetting(parameters) }),
  }),
})

builder.objectField(ProfileVersion, 'simulator', (t) =>
  t.field({ type: Simulator, nullable: true, resolve: (version) => parseProfile(version).simulator }),
)

builder.prismaObjectField(EvaluationJob, 'simulator', (t) =>
  t.field({
    type: Simulator,
    nullable: true,
    description: 'As it was pinned, with its model.',
    resolve: (job) => parsePins(job).profile.simulator,
  }),
)

builder.objectField(DatasetVersion, 'needsSimulator', (t) =>
  t.boolean({
    description: 'It has items with a goal, so its jobs need a profile with a simulator.',
    resolve: (version) => datasetContent(version).roles?.goal !== undefined,
  }),
)
