export const TRACE_LIMITS = {
  /** Of a request, after inflating. */
  bytes: 64 * 2 ** 20,
  /** In a request. A few bytes make one, so the size alone does not bound the memory that it takes to read. */
  fields: 2_000_000,
  spansPerRun: 1000,
  attributes: 256,
  documents: 100,
  nameLength: 200,
  valueLength: 16_000,
  /** Of a span's attributes together, and again of its documents. */
  spanLength: 64_000,
  /** How long a span waits for a run that its stopped job never wrote. */
  unmatchedMs: 24 * 3_600_000,
}
