/** Why a job that was asked to reuse answers has none. */
export const OBSTACLES = {
  NO_JOB: 'no earlier job, parts aside, has an answer from this agent version and model',
  UNVERSIONED_FUNCTION:
    'the agent is a function with no version (`version`), and Forge cannot see every edit to what it reads',
  OTHER_AGENT_VERSION: 'it ran another agent version',
  OTHER_MODEL: 'it ran another model or provider',
  OTHER_SECRETS: "it sent another value in one of the agent's headers or keys",
  OLDER_FORGE: 'an older Forge read its replies',
  OTHER_REQUESTS: 'it has no answer to any of these requests',
}

export type Obstacle = keyof typeof OBSTACLES

export const describeObstacle = (obstacle: Obstacle, jobId: string | undefined) =>
  `Nothing is reused${jobId ? ` from the earlier job (evaluation:${jobId})` : ''}: ${OBSTACLES[obstacle]}. Every item is run.`
