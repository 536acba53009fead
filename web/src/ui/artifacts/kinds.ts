import { Bot, ListChecks, MessageSquareText, Table2 } from 'lucide-react'

export const ARTIFACT_KIND_INFO = {
  agents: {
    noun: 'agent',
    title: 'Agents',
    Icon: Bot,
    about: 'An agent is your service, reached by its URL, a model at a provider, or your code.',
  },
  prompts: {
    noun: 'prompt',
    title: 'Prompts',
    Icon: MessageSquareText,
    about: 'A prompt is a template that turns an item into what the agent receives.',
  },
  datasets: {
    noun: 'dataset',
    title: 'Datasets',
    Icon: Table2,
    about: 'A dataset holds the items that an agent is evaluated on.',
  },
  profiles: {
    noun: 'profile',
    title: 'Profiles',
    Icon: ListChecks,
    about: 'A profile is the list of metrics that decides whether a run passes.',
  },
}

export type ArtifactKindKey = keyof typeof ARTIFACT_KIND_INFO

export const isArtifactKindKey = (name: string): name is ArtifactKindKey => Object.hasOwn(ARTIFACT_KIND_INFO, name)

/** From the id of an artifact or of one of its versions. */
export const getArtifactKindKey = (id: string) => `${/^[a-z]+/.exec(id)?.[0]}s` as ArtifactKindKey
