/** Limits on a contract's size and on the work of checking it; docs/contracts.md lists them. */
export const CONTRACT_LIMITS = {
  /** Of the whole document, as compact JSON in UTF-8. */
  bytes: 256 * 1024,
  listItems: 1000,
  schemaNodes: 10_000,
  schemaPointerLength: 2048,
  /** Subschemas that may apply to one value, once references are followed. */
  schemaFanOut: 2000,
  schemaReferenceDepth: 128,
  patternLength: 1024,
  patternInstructions: 10_000,
  expressionNodes: 1000,
  expressionDepth: 32,
  nestedLoops: 3,
  /** Work to read a contract, and to run one check; a check gets more for each character that it examines. */
  steps: 2_000_000,
  stepsPerCharacter: 4,
} as const
