// Opens a file of observations or scores: as a table, or as JSON whose rows have the API's own fields.
import { isObject } from '../../protocol/is-object.ts'
import { type Row, type Rows, readJson, readJsonLines, rowsOf } from '../files/json.ts'
import { openSource } from '../files/source.ts'
import type { ReadContext } from '../formats/reader.ts'
import { syntaxOf } from '../formats/syntax.ts'
import { Header } from '../formats/table/header.ts'
import { jsonTable } from '../formats/table/sources/json.ts'
import { openTable } from '../formats/table/sources/open.ts'
import type { Table } from '../formats/table/table.ts'
import { type ImportOptions, type Settings, settingsOf } from '../options/settings.ts'

/** Reading pauses for a promise that `visit` returns. */
export type EachRow = (visit: (row: Row) => unknown) => Promise<void>
export type FileOptions = Partial<ImportOptions> & { ungraded?: boolean }
type Context = Omit<ReadContext, 'tasks'>

/** `fields` are those of the first row. */
type Content = { table: Table } | { rows: EachRow; fields: string[] }
export type OpenFile = Context & Content

/** Rows in the API's form are held to it, so that a misspelt field is refused and not passed over. */
function isTable(fields: string[], settings: Settings): boolean {
  const isTold = Object.entries(settings).some(
    ([option, value]) => value !== undefined && /^(?:scale|wide|\w+Column)$/.test(option),
  )
  if (isTold) return true
  if (!fields.includes('task_id')) return new Header(fields).has('taskId', 'task', 'looseTaskId')
  return !fields.includes('delegate_id') && new Header(fields.filter((name) => name !== 'name')).has('agent')
}

/** An export often wraps its rows, as in {"observations": [...]} or {"data": [...]}. */
function listIn(document: unknown): unknown[] {
  if (!isObject(document) || 'task_id' in document) return [document].flat()
  const lists = Object.values(document).filter((member) => Array.isArray(member))
  return [document.observations ?? document.scores ?? (lists.length === 1 ? lists[0] : document)].flat()
}

async function contentOf(context: Context): Promise<Content> {
  const { source, settings } = context
  const syntax = syntaxOf(context)
  if (syntax !== 'json' && syntax !== 'json-lines') return { table: await openTable(context) }
  const list = syntax === 'json' ? listIn(await readJson(source)) : undefined
  const read = (): Rows => (list ? rowsOf(list) : readJsonLines(source))
  let fields: string[] = []
  for await (const { value } of read()) {
    fields = isObject(value) ? Object.keys(value) : []
    break
  }
  if (isTable(fields, settings)) {
    const table = await jsonTable(list ? 'json' : 'jsonl', read)
    // A late row may bring a new column, such as the first error.
    await table.each(() => {})
    return { table }
  }
  const rows: EachRow = async (visit) => {
    for await (const row of read()) await visit(row)
  }
  return { rows, fields }
}

export async function openFile(path: string, options: FileOptions, note: Context['note']): Promise<OpenFile> {
  const context = { settings: settingsOf(options), source: await openSource(path, options), note }
  return { ...context, ...(await contentOf(context)) }
}

/** Accents are composed, as they are in a table's cells. */
export const composed = (name: unknown): unknown => (typeof name === 'string' ? name.normalize() : name)
