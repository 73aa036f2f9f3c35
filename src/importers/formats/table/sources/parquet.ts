// A table in a Parquet file, read one row group at a time.
import { brotliDecompressSync, gunzipSync } from 'node:zlib'
import {
  asyncBufferFromFile,
  type Compressors,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet'
import { compressors, decompressZstd } from 'hyparquet-compressors'
import { refuse, refuseAsDamaged } from '../../../errors.ts'
import type { Source } from '../../../files/source.ts'
import { IMPORT_LIMITS, mebibytes } from '../../../limits.ts'
import { cellText, checkSize, PREVIEW_ROWS, type Table } from '../table.ts'

type Range = { rowStart: number; rowEnd: number }

/** None writes more than the size that a page declares. */
const CODECS: Compressors = {
  ...compressors,
  GZIP: (input, size) => gunzipSync(input, { maxOutputLength: size || 1 }),
  BROTLI: (input, size) => brotliDecompressSync(input, { maxOutputLength: size || 1 }),
  ZSTD: (input, size) => decompressZstd(input, new Uint8Array(size)),
}

const tooLarge = (what: string): never => refuse(`a row group has more than the limit of ${what}: write smaller ones`)

/** The columns, and the fields of structs, that hold one value in each row. A list, map or interval is no score. */
function leavesOf(node: SchemaTree): SchemaTree[] {
  if (node.element.converted_type === 'INTERVAL') return []
  if (node.element.repetition_type === 'REPEATED' && node.path.length > 0) return []
  return node.children.length > 0 ? node.children.flatMap(leavesOf) : [node]
}

function checkGroups({ row_groups }: FileMetaData, columns: Set<string>): void {
  const { rowGroupBytes, rowGroupValues } = IMPORT_LIMITS
  for (const group of row_groups) {
    const read = group.columns.flatMap(({ meta_data }) => meta_data ?? [])
    const total = (field: 'num_values' | 'total_uncompressed_size'): number =>
      read.reduce((sum, chunk) => sum + (columns.has(chunk.path_in_schema[0] ?? '') ? Number(chunk[field]) : 0), 0)
    if (total('num_values') > rowGroupValues) tooLarge(`${rowGroupValues} values`)
    if (total('total_uncompressed_size') > rowGroupBytes) tooLarge(mebibytes(rowGroupBytes))
  }
}

/** Decoding leaves noise in the last digits of a 32-bit float or a decimal. */
function readerOf({ path, element }: SchemaTree): (value: unknown) => string {
  const fields = path.slice(1)
  const digits = element.type === 'FLOAT' ? 7 : element.scale ? 15 : undefined
  return (outer) => {
    let value = outer
    for (const field of fields) value = (value as Record<string, unknown> | null)?.[field]
    return cellText(digits && typeof value === 'number' ? Number(value.toPrecision(digits)) : value)
  }
}

export async function parquetTable({ path }: Source): Promise<Table> {
  const damaged = (error: unknown): never => refuseAsDamaged('the Parquet file', error)
  const file = await asyncBufferFromFile(path)
  const metadata = await parquetMetadataAsync(file).catch(damaged)
  const leaves = await Promise.resolve(metadata).then(parquetSchema).then(leavesOf).catch(damaged)
  const names = leaves.map(({ path }) => path[0] as string)
  checkSize(
    metadata.row_groups.reduce((sum, { num_rows }) => sum + Number(num_rows), 0),
    leaves.length,
  )
  checkGroups(metadata, new Set(names))

  // The pages' own sizes are added up too, since the file's footer may understate them.
  let inflated = 0
  const counted = Object.entries(CODECS).map(([codec, inflate]) => [
    codec,
    (input: Uint8Array, size: number) => {
      inflated += size
      return inflated > IMPORT_LIMITS.rowGroupBytes
        ? tooLarge(mebibytes(IMPORT_LIMITS.rowGroupBytes))
        : inflate(input, size)
    },
  ])
  const scan = await parquetScan({ file, metadata, compressors: Object.fromEntries(counted) }).catch(damaged)
  const readers = leaves.map(readerOf)

  async function eachIn(range: Range, end: number, visit: Parameters<Table['each']>[0]): Promise<void> {
    inflated = 0
    const columns = await Promise.all(names.map((column) => scan.readColumn({ column, ...range }))).catch(damaged)
    for (let row = range.rowStart; row < end; row++) {
      const cells = readers.map((read, at) => read(columns[at]?.[row - range.rowStart]))
      const visited = visit(cells, row + 1)
      if (visited instanceof Promise) await visited
    }
  }

  const preview: string[][] = []
  for (const range of scan.ranges.filter(({ rowStart }) => rowStart < PREVIEW_ROWS))
    await eachIn(range, Math.min(range.rowEnd, PREVIEW_ROWS), (cells) => preview.push(cells))
  const each: Table['each'] = async (visit) => {
    for (const range of scan.ranges) await eachIn(range, range.rowEnd, visit)
  }
  return { format: 'parquet', header: leaves.map(({ path }) => path.join('.').trim()), preview, decimal: 'point', each }
}
