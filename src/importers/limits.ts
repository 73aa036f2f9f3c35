const MIB = 1024 * 1024

/** Every limit on what is imported; docs/importing.md lists them. */
export const IMPORT_LIMITS = {
  files: 100_000,
  /** A JSON document is parsed whole, and a string cannot be much longer. */
  jsonBytes: 500 * MIB,
  /** One CSV row, or one line of JSON Lines. */
  rowBytes: 32 * MIB,
  rows: 20_000_000,
  columns: 20_000,
  scoresPerFile: 100_000,
  /** After inflation. A workbook is parsed whole. */
  workbookBytes: 256 * MIB,
  workbookCells: 20_000_000,
  /** After decompression. A Parquet file is read one row group at a time. */
  rowGroupBytes: 1024 * MIB,
  rowGroupValues: 50_000_000,
  xmlBytes: 500 * MIB,
  xmlDepth: 64,
  testCases: 1_000_000,
  archiveMembers: 2_000_000,
  headerBytes: 64 * MIB,
  summariesBytes: 256 * MIB,
  /** Each file is an item of evidence, and they must fit in one credential. */
  filesPerClaim: 32,
} as const

export const mebibytes = (bytes: number): string => `${Math.ceil(bytes / MIB)} MiB`
