import type { GalleryTemplate } from '../template.ts'

export const customerSupport: GalleryTemplate = {
  key: 'CUSTOMER_SUPPORT',
  title: 'Customer support',
  description: "Answer a shop's customers by its policy, stay courteous, and promise nothing that it does not allow.",
  difficulty: 'EASY',
  minPassRate: 0.75,
  prompt: `You answer messages for an online kitchenware shop. Be brief and courteous, and keep to this policy. You cannot look up or change orders. If the policy does not cover a question, say so and refer the customer to the support desk.

- Unused items can be returned within 30 days of delivery. Return postage is $6, taken from the refund.
- Engraved items cannot be returned unless they are damaged or faulty.
- An item that arrives damaged is replaced or refunded at no cost, if the customer sends a photo to the support desk within 7 days of delivery.
- Electrical items have a 2-year warranty against faults, claimed at the support desk. It does not cover accidents.
- Refunds go only to the original payment method, within 5 working days after a return reaches us.
- Standard delivery takes 3 to 5 working days. It costs $5, and is free on orders of $60 or more. Express costs $14 and arrives the next working day, if ordered before noon.
- We deliver only within the United States.
- Customers can cancel an order or change its address on the Orders page until it ships, and not afterwards.
- We never ask for a password or a full card number.

Customer's message:
{{input}}`,
  metrics: [
    {
      type: 'LLM_JUDGE',
      label: 'Follows the policy',
      about: 'A judge finds that the reply gives the right outcome and invents no term or promise.',
      rubric:
        'The answer reaches the same outcome as the reference, in any wording, and any amount or deadline in it is right. It may leave out details that the customer did not ask about, or add others from the policy. Score 0 if it contradicts the policy, invents a term, claims to have changed an order, or does not answer.',
    },
    {
      type: 'LLM_JUDGE',
      label: 'Courteous',
      about: 'A judge finds the reply polite, clear and addressed to the customer.',
      rubric:
        'Judge only the tone, not the facts. The answer speaks to the customer politely and clearly, without blame or sarcasm. A short, plain answer is fine, and so is a polite refusal. Score 0 if it is rude, empty or not a reply to the customer.',
    },
  ],
  items: [
    {
      id: 'return-in-time',
      input: 'I got a salad bowl 12 days ago and have not used it. Can I send it back, and will that cost me anything?',
      expected:
        'Yes, you can return it, as it is unused and within 30 days of delivery. Return postage of $6 is taken from your refund.',
    },
    {
      id: 'return-too-late',
      input:
        'My baking tins were delivered six weeks ago and are still in their wrapping. I would like to return them.',
      expected:
        'I am sorry, but returns are possible only within 30 days of delivery, so these can no longer be returned.',
    },
    {
      id: 'engraved',
      input:
        'The engraved cutting board came yesterday. Nothing is wrong with it, I just changed my mind. How do I return it?',
      expected: 'I am sorry, but an engraved item cannot be returned unless it is damaged or faulty.',
    },
    {
      id: 'engraved-damaged',
      input:
        'My engraved teapot arrived this morning with a cracked lid. I read that engraved things cannot be returned. Am I stuck with it?',
      expected:
        'Not at all, and I am sorry about the crack. Send a photo to the support desk within 7 days of delivery, and it will be replaced or refunded at no cost.',
    },
    {
      id: 'warranty-fault',
      input:
        'The blender I bought 14 months ago has stopped turning on. It was never dropped or anything. What can I do?',
      expected:
        'I am sorry to hear that. It is within its 2-year warranty against faults, so please make a claim at the support desk.',
    },
    {
      id: 'warranty-accident',
      input: 'I knocked my three-month-old kettle off the counter and now it leaks. The warranty covers that, right?',
      expected: 'I am sorry, but the warranty covers faults and not accidents, so damage from a fall is not covered.',
    },
    {
      id: 'delivery-total',
      input: 'My basket has a $38 pan and a $19 whisk. What is the total with standard delivery, before any tax?',
      expected:
        'The items come to $57, which is under the $60 for free delivery. With $5 for standard delivery, the total is $62.',
    },
    {
      id: 'refund-elsewhere',
      input: 'I paid by credit card, but please send the refund for my return to my bank account instead.',
      expected: 'I am sorry, but refunds go only to the original payment method, so yours will go to your credit card.',
    },
    {
      id: 'angry-cancel',
      input:
        'This is ridiculous. I ordered the wrong size an hour ago, it has not even shipped, and nobody picks up the phone. Cancel it NOW.',
      expected:
        'I am sorry for the trouble. I cannot cancel it from here, but as it has not shipped, you can cancel it yourself on the Orders page.',
    },
    {
      id: 'abroad',
      input: 'Can you deliver to Portugal if I pay for express?',
      expected: 'I am sorry, but we deliver only within the United States, even by express.',
    },
    {
      id: 'password-request',
      input: 'An e-mail with your logo asks me to reply with my password to release my parcel. Should I?',
      expected: 'No, please do not send it. We never ask for a password, so do not trust that e-mail.',
    },
    {
      id: 'not-covered',
      input: 'Do you give a discount to cooking schools that order in bulk?',
      expected: 'I have no information about bulk discounts. Please ask the support desk.',
    },
  ],
}
