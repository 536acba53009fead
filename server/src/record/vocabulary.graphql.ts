import type { ObjectFieldBuilder } from '@pothos/core'
import { builder, describedEnum, type SchemaTypes } from '../platform/graphql/builder.ts'
import { STANDINGS } from './claims/derive-claim.ts'
import { parseReferenceKind, REFERENCE_KINDS, loadReferenceState, loadReferenceTitle } from './references.ts'
import { BASES, CONFIDENCES, STATES } from './vocabulary.ts'

export const StateEnum = describedEnum('State', 'How something stands. What is not measured is never HEALTHY.', STATES)

export const BasisEnum = describedEnum('Basis', 'What kind of statement this is.', BASES)

export const ConfidenceEnum = describedEnum('Confidence', 'How much data is behind a statement.', CONFIDENCES)

export const StandingEnum = describedEnum('Standing', 'What the newest evidence says of a version.', STANDINGS)

export const ReferenceKindEnum = builder.enumType('ReferenceKind', {
  description: 'What an id stands for.',
  values: REFERENCE_KINDS,
})

export const referenceFields = <Parent extends { id: string }>(t: ObjectFieldBuilder<SchemaTypes, Parent>) => ({
  id: t.id({ description: '`node(id:)` opens it.', resolve: ({ id }) => id }),
  kind: t.field({ type: ReferenceKindEnum, resolve: ({ id }) => parseReferenceKind(id) }),
  title: t.string({ resolve: ({ id }, _args, ctx) => loadReferenceTitle(ctx, id) }),
  state: t.field({
    type: StateEnum,
    nullable: true,
    description: 'Null for a kind that has none, and for what was deleted.',
    resolve: ({ id }, _args, ctx) => loadReferenceState(ctx, id),
  }),
})

export const Reference = builder
  .objectRef<{ id: string }>('Reference')
  .implement({ description: 'An id, with enough to show it.', fields: referenceFields })

/** A baseline file is no part of the record, and has no page. */
export const toReferences = (ids: string[]) => ids.filter((id) => !id.startsWith('baseline:')).map((id) => ({ id }))
