import { graphql, type FragmentOf } from '../../../api/graphql.ts'

export const SIMULATOR_SETTINGS = graphql(`
  fragment SimulatorSettings on Simulator {
    provider
    model
    maxTurns
    instructions
    parameters
  }
`)

export type SimulatorSettings = FragmentOf<typeof SIMULATOR_SETTINGS>
