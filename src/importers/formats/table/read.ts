// Reads a table of any shape into measurements.
import { quote, within } from '../../../protocol/errors.ts'
import { listed, refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import { type Measurement, type ReadContext, unitOf } from '../reader.ts'
import { type Columns, findColumns } from './columns.ts'
import { Results } from './results.ts'
import type { Table } from './table.ts'
import { asLongTable } from './wide.ts'

async function resultsOf(table: Table, columns: Columns, context: ReadContext): Promise<Results> {
  const results = new Results(table, columns, context)
  const unit = unitOf(table.format)
  await table.each((cells, line) => within(`${unit} ${line}`, () => results.add(cells, line)))
  return results
}

/** Rows are averaged as repeats only if no column such as "subject" or "temperature" tells them apart. */
async function checkRepeats(table: Table, columns: Columns, repeats: number, context: ReadContext): Promise<void> {
  const { names, task } = columns
  const separate = async (by: number[]): Promise<boolean> =>
    by.length > 0 && (await resultsOf(table, { ...columns, task: [...by, ...task] }, context)).repeats < repeats
  if (repeats === 0 || !(await separate(columns.qualifiers))) return
  // The message names only the columns that matter.
  const qualifiers: number[] = []
  for (const at of columns.qualifiers)
    if (columns.qualifiers.length === 1 || (await separate([at]))) qualifiers.push(at)
  const differ = `an agent's rows for one task differ in ${listed(qualifiers.map((at) => names[at] as string))}`
  if (context.settings.taskColumn) return context.note(`${differ}, and were averaged, as ${flag('taskColumn')} asks`)
  const option = (at: number[]): string => `${flag('taskColumn')} ${quote(at.map((each) => names[each]).join(','))}`
  refuse(
    `${differ}. Pass ` +
      `${option([...qualifiers, ...task])} if they are different tasks, ${flag('versionColumn')} ${quote(names[qualifiers[0] as number])} if they are ` +
      `different versions, or ${option(task)} to average them`,
  )
}

export async function readTable(given: Table, context: ReadContext): Promise<Measurement[]> {
  const width = given.header.length
  const notes: string[] = []
  const table = asLongTable(given, { ...context, note: (text) => notes.push(text) })
  const columns = findColumns(table, context.settings)
  const results = await resultsOf(table, columns, context)
  // A late row of JSON brought a new column, which may change how the earlier ones are read.
  if (given.header.length > width) return readTable(given, context)
  await checkRepeats(table, columns, results.repeats, context)
  notes.forEach(context.note)
  return results.measurements()
}
