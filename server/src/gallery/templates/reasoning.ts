import type { GalleryTemplate } from '../template.ts'

export const reasoning: GalleryTemplate = {
  key: 'REASONING',
  title: 'Reasoning',
  description: 'Solve word problems in arithmetic, counting and logic, where the first idea is often wrong.',
  difficulty: 'HARD',
  minPassRate: 0.75,
  prompt: `Problem:
{{input}}

Solve the problem. You may show your work. End your reply with the answer in digits, and write no number after it.`,
  metrics: [
    {
      type: 'NUMERIC_MATCH',
      label: 'Right answer',
      about: 'The last number in the reply is the answer, whatever words surround it.',
    },
  ],
  items: [
    {
      id: 'cut-then-raised',
      input:
        'A tent costs $240. Its price is cut by 25%, and the new price is later raised by 15%. What does it cost now, in dollars?',
      expected: '207',
    },
    {
      id: 'average-speed',
      input:
        'A van drives to a depot at 42 km/h and returns by the same road at 56 km/h. What is its average speed over the whole trip, in km/h?',
      expected: '48',
    },
    {
      id: 'two-pumps',
      input:
        'One pump alone empties a full pool in 90 minutes, and a second alone in 60 minutes. The first runs alone for 15 minutes, and then the second joins it. How many minutes does emptying the pool take in all?',
      expected: '45',
    },
    {
      id: 'fence-posts',
      input:
        'A rectangular field measures 36 m by 21 m. Posts stand every 3 m along its whole edge, with one at each corner. How many posts are there?',
      expected: '38',
    },
    {
      id: 'maps-and-photographs',
      input:
        'Of 83 library books, 47 have maps, 39 have photographs and 14 have neither. How many have maps but no photographs?',
      expected: '30',
    },
    {
      id: 'filling-tank',
      input:
        'An empty tank holds 500 litres. Each day 70 litres are pumped in, and each night 45 litres are drawn off. Pumping starts on day 1. On which day does the tank first become full?',
      expected: '19',
    },
    {
      id: 'page-digits',
      input:
        'The pages of a manual are numbered from 1 to 275. How many times is the digit 7 printed in the page numbers?',
      expected: '53',
    },
    {
      id: 'leftover-tiles',
      input:
        'A box holds between 100 and 200 tiles. Stacked in fives they leave 3 over, in sevens they leave 4 over, and in threes they leave none. How many tiles are there?',
      expected: '123',
    },
    {
      id: 'broken-stair',
      input:
        'A robot climbs from the floor to the top of a flight of 9 stairs, going up one or two stairs with each move. It cannot land on the fifth stair. How many different sequences of moves end exactly on the ninth?',
      expected: '15',
    },
    {
      id: 'task-order',
      input:
        'Five tasks, A to E, run one after another. C runs right after A. E runs at some time before A, but is not first. D runs after B, with exactly one task between them. In which position does E run, counting the first as 1?',
      expected: '2',
    },
    {
      id: 'one-true-note',
      input:
        'A key is in one of the boxes 1, 2, 3 and 4. There are four notes: "It is in box 2 or box 3", "It is not in box 4", "It is in box 1 or box 2" and "It is not in box 2". Exactly one note is true. Which box holds the key?',
      expected: '4',
    },
    {
      id: 'faulty-parts',
      input:
        'Of the parts from a factory, 4% are faulty. A scanner flags 90% of the faulty parts and 15% of the sound ones. What percentage of the flagged parts are faulty?',
      expected: '20',
    },
  ],
}
