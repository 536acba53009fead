import { useEffect } from 'react'
import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { useFormStatus } from '../../forms/form.tsx'
import { AGENT_IS_LOCAL, RunnerCommand, SCORER_IS_LOCAL } from '../runner-command.tsx'

const PLACE = graphql(
  'query RunnerNeed($id: ID!) { node(id: $id) { id ... on AgentVersion { runOn } ... on ProfileVersion { metrics { type } } } }',
)

/** Why a job with this version needs a runner, if it does. */
export function explainRunnerNeed(version: { runOn: string } | { metrics: { type: string }[] } | { id: string }) {
  if ('runOn' in version && version.runOn === 'CLIENT') return AGENT_IS_LOCAL
  return 'metrics' in version && version.metrics.some(({ type }) => type === 'CODE') ? SCORER_IS_LOCAL : null
}

/** Takes the place of its form's submit button. */
export function CommandInsteadOfSubmit({ command, why }: { command: string; why: string }) {
  const { setSubstitutes } = useFormStatus()
  useEffect(() => {
    const own = <RunnerCommand command={command} why={why} />
    setSubstitutes((shown) => [...shown, own])
    return () => setSubstitutes((shown) => shown.filter((other) => other !== own))
  }, [setSubstitutes, command, why])
  return null
}

/** Does nothing unless the version that a form has chosen needs a runner. */
export function RunnerNeed({ versionId = '', command }: { versionId: string | undefined; command: string }) {
  const node = useApiQuery(PLACE, { id: versionId }, { pause: !/^(agent|profile)-/.test(versionId) }).data?.node
  const why = node?.id === versionId && explainRunnerNeed(node)
  return why && <CommandInsteadOfSubmit command={command} why={why} />
}
