import { dig, jsonToText, stringifyJson, type Json } from '@broks-forge/sdk/json'
import { builder } from '../../platform/graphql/builder.ts'
import { formatYaml } from '../../platform/yaml.ts'
import { DatasetItem } from './items.graphql.ts'
import { loadScenario } from './load-scenario.ts'
import type { ScriptedTurn } from './scenario.ts'

const ItemCheck = builder.objectRef<{ written: Json }>('ItemCheck').implement({
  description: 'A metric that is for one item or one turn, as the dataset has it.',
  fields: (t) => ({
    name: t.string({
      description: "Its label, else its type, or the label of the profile's metric that it uses.",
      resolve: ({ written }) => jsonToText(dig(written, 'use') ?? dig(written, 'label') ?? dig(written, 'type') ?? ''),
    }),
    json: t.string({ resolve: ({ written }) => stringifyJson(written) }),
    yaml: t.string({
      description: 'On one line.',
      resolve: ({ written }) => formatYaml(written, { isOneLine: true }).trimEnd(),
    }),
  }),
})

const toChecks = ({ checks }: { checks: Json[] }) => checks.map((written) => ({ written }))

const ItemTurn = builder.objectRef<ScriptedTurn>('ItemTurn').implement({
  description: 'One message of a scripted user, and the checks of the reply to it.',
  fields: (t) => ({
    user: t.string({ description: 'JSON text if it has files.', resolve: ({ user }) => jsonToText(user) }),
    userIsJson: t.boolean({ resolve: ({ user }) => typeof user !== 'string' }),
    checks: t.field({ type: [ItemCheck], resolve: toChecks }),
  }),
})

builder.objectFields(DatasetItem, (t) => ({
  turns: t.field({
    type: [ItemTurn],
    nullable: true,
    description: 'Null unless it is a scripted conversation.',
    resolve: async (item, _args, ctx) => (await loadScenario(ctx, item)).turns,
  }),
  goal: t.string({
    nullable: true,
    description: 'What a simulated user wants.',
    resolve: async (item, _args, ctx) => (await loadScenario(ctx, item)).goal,
  }),
  checks: t.field({
    type: [ItemCheck],
    description: "Its own, without its turns'.",
    resolve: async (item, _args, ctx) => toChecks(await loadScenario(ctx, item)),
  }),
}))
