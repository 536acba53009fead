// Watches every answer for a sign that the person's access has changed, or that a query was given a bad value.
import { CombinedError, mapExchange, type AnyVariables, type OperationResult } from 'urql'

export interface Refusal {
  error: CombinedError
  variables: AnyVariables
}

/** Fires `access` when the person may have lost a role, and `query` with a `Refusal` when a query has failed. */
export const refusalEvents = new EventTarget()

/** The app has the id of a project or an organization only from having seen it, so a null for one means that it is lost. */
function findLostScope({ operation, data }: OperationResult) {
  const fields = operation.query.definitions.flatMap((definition) =>
    definition.kind === 'OperationDefinition' ? definition.selectionSet.selections : [],
  )
  return ['project', 'organization'].find(
    (scope) =>
      data?.[scope] === null &&
      fields.some(
        (field) =>
          field.kind === 'Field' &&
          field.name.value === scope &&
          field.arguments?.some(({ name }) => name.value === 'id'),
      ),
  )
}

function refuseLostScope(result: OperationResult) {
  // An error in one of its fields also makes it null.
  const scope = result.error ? undefined : findLostScope(result)
  if (!scope) return result
  const graphQLErrors = [{ message: `You no longer have access to this ${scope}.`, extensions: { code: 'FORBIDDEN' } }]
  return { ...result, data: undefined, error: new CombinedError({ graphQLErrors }) }
}

export const refusalExchange = mapExchange({
  onResult(answer) {
    const result = refuseLostScope(answer)
    const { error, operation } = result
    const code = error?.graphQLErrors[0]?.extensions.code
    if (code === 'FORBIDDEN' || code === 'NOT_FOUND') refusalEvents.dispatchEvent(new Event('access'))
    if (error && operation.kind === 'query')
      refusalEvents.dispatchEvent(
        new CustomEvent<Refusal>('query', { detail: { error, variables: operation.variables } }),
      )
    return result
  },
})
