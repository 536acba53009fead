// What an agent retrieved, in the shapes that frameworks give it: LangChain, LlamaIndex, Haystack, Dify, Flowise and the AI SDK.
import { getMember, isJsonObject, jsonToText, type Json } from '@broks-forge/sdk/json'
import type { AnswerDocument } from './replies/answer.ts'

const ID_KEYS = ['id', 'id_', '_id', 'doc_id', 'docId', 'document_id', 'documentId', 'node_id', 'sourceId', 'file_id']
/** For a document that has no id. */
const NAME_KEYS = ['source', 'url', 'uri', 'file_name', 'filename', 'title']
const TEXT_KEYS = ['text', 'page_content', 'pageContent', 'content', 'snippet', 'chunk', 'passage']

/** An id may be a number, and 7 is "7". */
export const toDocumentId = (value: Json | undefined) =>
  value == null || typeof value === 'boolean' || Array.isArray(value) || isJsonObject(value)
    ? null
    : jsonToText(value).trim() || null

/** LlamaIndex wraps a node with its score, and LangChain serializes a document as its class and `kwargs`. */
const unwrap = (entry: Json) =>
  ['node', 'kwargs', 'document'].map((key) => getMember(entry, key)).find(isJsonObject) ?? entry

export function readDocumentId(entry: Json) {
  const document = unwrap(entry)
  if (!isJsonObject(document)) return toDocumentId(document)
  const holders = [document, document.metadata, document.meta]
  for (const keys of [ID_KEYS, NAME_KEYS])
    for (const holder of holders)
      for (const key of keys) {
        const id = toDocumentId(getMember(holder, key))
        if (id !== null) return id
      }
  return null
}

function readDocumentText(entry: Json) {
  const document = unwrap(entry)
  const texts = [
    ...TEXT_KEYS.map((key) => getMember(document, key)),
    getMember(getMember(document, 'text_resource'), 'text'),
  ]
  const text = texts.find((each) => each != null && each !== '') ?? texts.find((each) => each === '')
  return text == null ? null : jsonToText(text)
}

/** LangChain's searches with a score give pairs of a document and that. Any other list within the list is one search's. */
const listEntries = (found: Json): Json[] =>
  !Array.isArray(found)
    ? [found]
    : found.flatMap((entry) =>
        Array.isArray(entry) && entry.length === 2 && isJsonObject(entry[0]) && toDocumentId(entry[1]) !== null
          ? entry[0]
          : listEntries(entry),
      )

export const withoutRepeats = (documents: AnswerDocument[]) => [
  ...new Map(documents.map((document) => [JSON.stringify([document.id, document.text]), document])).values(),
]

/** Takes a list of ids or of documents, or one of either. */
export const readDocuments = (found: Json): AnswerDocument[] =>
  listEntries(found).map((entry) => ({ id: readDocumentId(entry), text: readDocumentText(entry) }))
