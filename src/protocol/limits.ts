/** Every limit on size and nesting; docs/api.md lists them. */
export const LIMITS = {
  bodyBytes: 8 * 1024 * 1024,
  /** Room for one credential. */
  visitorBodyBytes: 40 * 1024,
  jsonDepth: 64,
  batchItems: 1000,
  pageItems: 1000,
  idLength: 256,
  textLength: 4096,
  skillsPerDelegate: 1000,
  /** Those that it has dropped keep their evidence, and so count too. */
  skillsInLifetime: 2000,
  modelsPerDelegate: 10_000,
  seriesPerDelegate: 100_000,
  seriesPerIssuer: 10_000,
  attestationsPerIssuer: 1_000_000,
  /** Model versions that a reporter may name for one delegate and skill on its own word. A peer is another delegate. */
  versionsPerReporter: 1000,
  versionsPerPeer: 100,
  recordsPerRouter: 1_000_000,
  recordsPerPeer: 20_000,
  /** Contracts under which a party has exposure reserved at one time. */
  reservationsPerParty: 2 ** 20,
  repliesPerAttestation: 5,
  keysPerParty: 1000,
  /** How long a replaced API key or secret may go on working. */
  overlapSeconds: 90 * 86_400,
  keyLifetimeSeconds: 3650 * 86_400,
  trustedPeers: 100,
  /** How long a delegate still answers to a domain that its card has dropped, and to how many such. */
  droppedPeerMs: 7 * 24 * 3_600_000,
  droppedPeers: 1000,
  lineageHops: 32,
  credentialBytes: 32 * 1024,
  annexBytes: 512 * 1024,
  /** The length prefix of a C2SP entry bundle is 16 bits. */
  entryBytes: 65_535,
  /** Corrections of one task by one reporter. */
  reportsPerTask: 100,
  /** Late scores for one task, span or response, counting those that replace another. */
  scoresPerTask: 50,
  /** Spans and responses that one report stands for. */
  aliasesPerReport: 64,
  /** Spans, span events and log records in one OTLP request. */
  otlpItems: 65_536,
  /** Before and after unzipping. It is what OTLP recommends. */
  otlpBodyBytes: 20 * 1024 * 1024,
  /** In the search index, for one reporter's task: one for a report, and a few for a decision. */
  postingsPerTask: 10_000,
  voidedObservations: 200_000,
  waitingItemsPerParty: 128_000,
  waitingItems: 256_000,
  /** Requests in progress count as their bodies plus this much each. */
  requestOverheadBytes: 16 * 1024,
  openBytesPerParty: 96 * 1024 * 1024,
  openBytes: 192 * 1024 * 1024,
  clockSkewMs: 5 * 60_000,
  idempotencyMs: 24 * 3_600_000,
} as const

/** For status lists from elsewhere. */
export const STATUS_LIMITS = {
  listBytes: 1024 * 1024,
  urlLength: 2048,
  entriesPerCredential: 4,
  listsPerIssuer: 1000,
} as const
