// Hints and choices for the options whose descriptions say too little. Any other is shown with its description.

interface Wording {
  hint?: string
  placeholder?: string
  /** For an option with a few values. The empty one leaves it out. */
  choices?: [value: string, text: string][]
}

export const OPTION_WORDING: Record<string, Wording | undefined> = {
  of: {
    hint: 'The name of a value that the agent extracts from its reply.',
    placeholder: 'The output',
  },
  list: {
    hint: '',
    choices: [
      ['', 'As the output suggests'],
      ['ANY', 'As alternatives'],
      ['WHOLE', 'As one value'],
    ],
  },
  tools: {
    hint: 'Names with commas between them, or JSON such as [{"name": "refund", "arguments": {"amount": 20}}]. [] expects none.',
    placeholder: 'find_order, refund',
  },
  mode: {
    hint: '',
    choices: [
      ['', 'Those calls, or none if none is expected'],
      ['SUPERSET', 'Those calls, and any others'],
      ['EXACT', 'Only those calls, in their order'],
      ['UNORDERED', 'Only those calls, in any order'],
      ['SUBSET', 'No call beyond those'],
    ],
  },
  argumentMatch: {
    hint: '',
    choices: [
      ['', 'The expected ones, and any others'],
      ['EXACT', 'Only the expected ones'],
      ['IGNORE', 'Are not checked'],
    ],
  },
  only: { hint: 'Calls to others are neither compared nor counted.' },
  forbidden: { hint: 'Names with commas between them. Any call to one fails.' },
  maxCalls: { hint: '' },
  before: {
    hint: 'A pair on each line. The second must not be called until the first has been.',
    placeholder: 'find_order, refund',
  },
  measure: {
    hint: '',
    choices: [
      ['RECALL', 'Recall: how many of the relevant ones were found'],
      ['PRECISION', 'Precision: how many of those found are relevant'],
      ['MRR', 'MRR: how high the first relevant one ranks'],
      ['NDCG', 'NDCG: how near the ranking is to the best'],
    ],
  },
  k: { hint: 'From the top of the list.', placeholder: 'All' },
}
