import type { ReadContext } from '../../reader.ts'
import type { Table } from '../table.ts'

/** A workbook, a Parquet file or CSV. Only that format's library is loaded. */
export async function openTable(context: Omit<ReadContext, 'tasks'>): Promise<Table> {
  const { source, settings } = context
  if (source.isZip) return (await import('./workbook.ts')).workbookTable(context)
  if (source.isParquet) return (await import('./parquet.ts')).parquetTable(source)
  return (await import('./csv.ts')).csvTable(source, settings)
}
