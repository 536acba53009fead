import type { GalleryTemplate } from '../template.ts'

export const summarization: GalleryTemplate = {
  key: 'SUMMARIZATION',
  title: 'Summarization',
  description: 'Cut a report, a thread or a review down to its point, without adding or bending a fact.',
  difficulty: 'EASY',
  minPassRate: 0.75,
  prompt: `Summarize the text in at most 40 words. Keep the main points, add nothing, and reply with the summary alone.

Text:
{{input}}`,
  metrics: [
    {
      type: 'LENGTH',
      label: 'Short',
      about: 'The reply has at most 350 characters: room for 40 words, but not for the whole text.',
      min: 1,
      max: 350,
    },
    {
      type: 'LLM_JUDGE',
      label: 'Keeps the main points',
      about: 'A judge finds the main points of the reference in the summary.',
      rubric:
        'The answer conveys the main points of the reference, in any wording or order. It may round a figure, leave out a minor one, or hold further points from the text. Score 0 if it misses or reverses the central point.',
    },
    {
      type: 'HALLUCINATION_DETECTION',
      label: 'Faithful',
      about: 'A judge finds every claim supported by the text.',
    },
  ],
  items: [
    {
      id: 'outage',
      input:
        'On Tuesday the checkout page was unavailable for 47 minutes, starting at 14:05. Engineers first suspected the payment provider, but its systems proved to be healthy. The cause was an expired certificate on an internal gateway. Browsing and search worked throughout, and no customer data was lost. The support desk received about 300 messages. To prevent a repeat, certificates will be renewed automatically from next month.',
      expected: 'An expired certificate took checkout down for 47 minutes. Certificates will be renewed automatically.',
    },
    {
      id: 'bridge',
      input:
        'The council met on Monday evening and spent most of its time on the river footbridge. An inspection in spring had found rust in two of its supports. Replacing the bridge was discussed, but members thought that too costly and voted seven to two to repair it. The bridge will be closed for all of September while the work is done. Members also thanked the volunteers who had planted the flower beds by the station.',
      expected: 'The council voted to repair the footbridge, which will be closed throughout September.',
    },
    {
      id: 'moved-launch',
      input:
        'First message: the app launch is set for 4 June, and the posters are ready to print. Second message: testing has found that sign-in fails on older phones, and the fix needs two weeks. Third message: could we launch on 11 June without those phones? Last message: no, they are a fifth of our users. We have agreed to launch on 18 June with the fix in place. The posters can stay in the same colours.',
      expected: 'The app launch has moved to 18 June, so that a sign-in fault on older phones can be fixed.',
    },
    {
      id: 'weak-study',
      input:
        'A survey of 900 office workers asked about their desks, their habits and their mood. It was run online over three weeks in autumn, and took about ten minutes to fill in. Those who kept plants on their desks reported less stress than those who did not. The authors warn that this does not show that plants lower stress, since calmer people may simply be likelier to keep them. Ferns and cacti were the commonest choices.',
      expected:
        'Office workers with desk plants reported less stress in a survey, which does not show that the plants were the cause.',
    },
    {
      id: 'mixed-results',
      input:
        'The bicycle maker published its results for the third quarter on Thursday, a week later than usual. Sales rose by 12% to $8.4 million, with cargo bikes selling especially well. Profit nevertheless fell by a third, because aluminium cost far more than a year ago. The number of staff was unchanged at 140. The company also showed a new logo, which will appear on its frames and in its shops from the spring.',
      expected: "The bicycle maker's sales rose 12%, but its profit fell by a third because aluminium cost more.",
    },
    {
      id: 'recall',
      input:
        'The maker of the Brightpour kettle, which has been sold in three colours since last winter, has issued a notice. It is recalling kettles from batch K7, because their handles can come loose. The batch number is printed under the base. Owners of those kettles should stop using them and return them for a full refund. Other batches are not affected. No injuries have been reported, and the maker apologizes for the trouble.',
      expected:
        'Brightpour kettles from batch K7 are recalled over loose handles. Owners should stop using them and return them for a refund.',
    },
    {
      id: 'review',
      input:
        'I have used these headphones on my commute for two months now. They came in a neat cardboard box with a short cable and a cloth bag. The sound is excellent, with clear voices and a deep bass that never muddies the rest. Sadly the battery lasts only four hours, far short of the twelve that were promised, and they often die on my way home. I like the grey finish well enough. All in all, I would not buy them again.',
      expected:
        'The headphones sound excellent, but their battery life is poor, and the reviewer would not buy them again.',
    },
    {
      id: 'policy-change',
      input:
        'After a survey of staff and several meetings over the summer, the rules for travel expenses are changing. From 1 February, claims must be made within 30 days of a trip, where until now 90 days were allowed. Claims that come later will not be paid. The daily allowance for meals stays as it is, and so does the rate for mileage. The form is in the usual place, and the finance office is glad to answer questions.',
      expected: 'From 1 February, travel expenses must be claimed within 30 days, or they will not be paid.',
    },
    {
      id: 'bus-trial',
      input:
        'For six months the town ran a night bus between the station and the hospital, using two vehicles borrowed from the school fleet. Planners had hoped for 200 passengers a night. The average turned out to be 60, although those who rode it rated it highly and praised the drivers. Because so few people used it, the service will end in March. The two vehicles will be cleaned and returned, and the signs at the stops taken down.',
      expected: 'The night bus will end in March because too few people used it.',
    },
    {
      id: 'support-thread',
      input:
        'A customer wrote that the office printer had been putting out blank pages since Monday. The help desk suggested a new toner cartridge, which made no difference. Reinstalling the driver did not help either. On a visit, a technician found that the sealing tape had been left on the drum unit, which had been replaced that Monday. Once the tape was removed the printer worked normally, and the ticket was closed the same afternoon.',
      expected:
        'A printer put out blank pages because sealing tape had been left on its drum unit. Removing the tape fixed it.',
    },
    {
      id: 'conditional-event',
      input:
        'Preparations for the kite festival are nearly complete, with forty stalls booked and a brass band engaged for the afternoon. It is due to take place on Saturday on the north beach. If the wind is forecast to exceed 50 km/h, it will be held on Sunday instead. Parking will be in the usual field, and dogs are welcome on a lead. Last year the prize for the best design went to a kite in the shape of an octopus.',
      expected: 'The kite festival is set for Saturday, but will move to Sunday if very strong wind is forecast.',
    },
    {
      id: 'orchard',
      input:
        'The growers of the valley have finished picking, helped by a dry October and a new sorting shed. The apple harvest was 40% smaller than last year, because a frost in April killed much of the blossom. Pears, which grow on the higher slopes, were hardly touched. With fewer apples to sell, the growers expect their price to rise this winter. The yearly cider fair will be held in the market hall, as it always is.',
      expected: "An April frost cut the valley's apple harvest by 40%, and apple prices are expected to rise.",
    },
  ],
}
