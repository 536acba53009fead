import { Project } from '../../access/organizations/projects.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { MAX_SEARCH_LENGTH, searchProject, type Hit } from './search.ts'

const SearchKind = describedEnum('SearchKind', 'What a search can find, and by what.', {
  AGENT: 'By its name, description and tags, and the labels and notes of its versions.',
  PROMPT: 'By its name, description and tags, and the notes of its versions.',
  DATASET: 'By its name, description and tags, and the notes of its versions.',
  PROFILE: 'By its name, description and tags, and the notes of its versions.',
  EVALUATION: 'A job, by its agent, version label, model and dataset, or by six or more characters of its id.',
  BENCHMARK: 'By its name and description.',
  REGRESSION_CHECK: 'By its name.',
  REPORT: 'By its title and format.',
})

const SearchHit = builder.objectRef<Hit>('SearchHit').implement({
  description: 'Something that a search found.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'Of what was found. `node` opens it.' }),
    kind: t.expose('kind', { type: SearchKind }),
    title: t.exposeString('title'),
    detail: t.exposeString('detail', { nullable: true, description: 'One short line, where there is more to say.' }),
    at: t.expose('at', { type: 'DateTime', description: 'When it was last edited, or when it happened.' }),
  }),
})
const SearchHitConnection = defineConnection(SearchHit)

builder.prismaObjectField(Project, 'search', (t) =>
  t.field({
    type: SearchHitConnection,
    description: 'Best match first, then newest. Jobs and reports come after the other kinds.',
    args: {
      text: t.arg.string({
        required: true,
        description: `Plain text of at most ${MAX_SEARCH_LENGTH} characters. Every word must occur, so a blank text finds everything.`,
      }),
      kinds: t.arg({ type: [SearchKind], description: 'All of them by default.' }),
      ...pageArgs(t.arg),
    },
    resolve: ({ id }, args, ctx) => searchProject(ctx, id, args),
  }),
)
