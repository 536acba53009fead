import type { GalleryTemplate } from '../template.ts'

export const translation: GalleryTemplate = {
  key: 'TRANSLATION',
  title: 'Translation',
  description: 'Translate Spanish, French, German and Italian into English, minding idioms and false friends.',
  difficulty: 'MEDIUM',
  minPassRate: 0.75,
  prompt: `Translate the text into natural English. Reply with the translation alone.

Text:
{{input}}`,
  metrics: [
    {
      type: 'LLM_JUDGE',
      label: 'Same meaning',
      about: 'A judge finds the meaning whole, down to negations, numbers and idioms.',
      rubric:
        'The answer is English that means what the source text means. The reference is one right translation of many, so other wording, spelling or ways of writing a time or a number are as good. Score 0 if it is not English, drops or adds a fact, changes a number or a negation, mistakes a false friend, or renders an idiom word for word so that its meaning is lost.',
    },
    {
      type: 'SEMANTIC_SIMILARITY',
      label: 'Near the reference',
      about:
        'The embeddings of the reply and the reference have a cosine of at least 0.5. It is a loose check that does not rest on the judge.',
      threshold: 0.5,
    },
  ],
  items: [
    {
      id: 'es-false-friend',
      input: 'Actualmente la librería está cerrada por obras, pero volverá a abrir el lunes.',
      expected: 'The bookshop is currently closed for building work, but it will reopen on Monday.',
    },
    {
      id: 'es-idiom',
      input: 'La reparación del coche me costó un ojo de la cara, y el motor sigue haciendo ruido.',
      expected: 'The car repair cost me a fortune, and the engine is still making noise.',
    },
    {
      id: 'es-duration',
      input: 'Llevo tres semanas esperando el paquete y todavía no me han dicho dónde está.',
      expected: 'I have been waiting for the parcel for three weeks, and they still have not told me where it is.',
    },
    {
      id: 'fr-false-friend',
      input: "Nous pourrons éventuellement assister à la réunion si le train arrive à l'heure.",
      expected: 'We may be able to attend the meeting if the train arrives on time.',
    },
    {
      id: 'fr-idiom',
      input: "Le plombier m'a posé un lapin hier, alors le robinet fuit toujours.",
      expected: 'The plumber stood me up yesterday, so the tap is still leaking.',
    },
    {
      id: 'fr-number',
      input: 'Il ne reste que quatre-vingt-douze places pour le concert de samedi.',
      expected: "There are only ninety-two seats left for Saturday's concert.",
    },
    {
      id: 'de-time',
      input: 'Der Zug fährt morgen früh um halb acht von Gleis vier ab.',
      expected: 'The train leaves from platform four at half past seven tomorrow morning.',
    },
    {
      id: 'de-negation',
      input: 'Sie müssen das Formular nicht ausdrucken, aber Sie dürfen die Frist nicht versäumen.',
      expected: 'You do not have to print the form, but you must not miss the deadline.',
    },
    {
      id: 'de-idiom',
      input: 'Ich drücke dir die Daumen für die Prüfung am Freitag.',
      expected: 'I will keep my fingers crossed for you for the exam on Friday.',
    },
    {
      id: 'it-false-friend',
      input: 'La camera era fredda, ma per fortuna le coperte erano calde e morbide.',
      expected: 'The room was cold, but luckily the blankets were warm and soft.',
    },
    {
      id: 'it-idiom',
      input: "Non vedo l'ora di cominciare il nuovo lavoro a settembre.",
      expected: 'I cannot wait to start the new job in September.',
    },
    {
      id: 'it-number',
      input: "L'affitto è di 1.250 euro al mese, spese escluse.",
      expected: 'The rent is 1,250 euros a month, excluding bills.',
    },
  ],
}
