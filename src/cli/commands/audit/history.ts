import { once } from 'node:events'
import { type Command, Option } from 'commander'
import type { EntryView, HistoryQuery } from '../../../protocol/routes/log.ts'
import { addCommand, asCount, asEndTime, asTime, fieldsOf, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { note, plural, print, printable, progress } from '../../output.ts'
import { logKeyOption, readLogKey } from './log-key.ts'
import type { VerifiedHistory } from './verified-history.ts'

const FORMATS = ['table', 'json', 'jsonl', 'csv'] as const

interface Options extends JsonOption {
  format: (typeof FORMATS)[number]
  logKey?: string
  newest?: boolean
}

/** Prints a page at a time, so that a history of any length takes the same memory. */
interface Writer {
  page(entries: EntryView[], isFirst: boolean): void
  end(proved: VerifiedHistory, verdict: string[]): void
}

async function tableWriter(id?: string): Promise<Writer> {
  const { entryTable } = await import('./entry-table.ts')
  return { page: (entries) => print(entryTable(entries, id), ''), end: (_, verdict) => print(verdict) }
}

async function csvWriter(): Promise<Writer> {
  const { stringify } = await import('csv-stringify/sync')
  const { ENTRY_COLUMNS, entryCells } = await import('./entry-table.ts')
  // The byte-order mark is how Excel knows UTF-8.
  const write = (entries: EntryView[], isFirst: boolean): void => {
    const rows = entries.map((entry) =>
      entryCells(entry).map((cell) => (typeof cell === 'string' ? printable(cell) : cell)),
    )
    const format = { bom: isFirst, escape_formulas: true, quoted_match: /[;\t]/ }
    process.stdout.write(stringify(isFirst ? [ENTRY_COLUMNS, ...rows] : rows, format))
  }
  return {
    page: write,
    end({ entries }, verdict) {
      if (entries === 0) write([], true)
      note(verdict)
    },
  }
}

const WRITERS: Record<Options['format'], (id?: string) => Writer | Promise<Writer>> = {
  table: tableWriter,
  json: () => ({
    page: (entries, isFirst) =>
      print(
        isFirst ? '{"entries": [' : ',',
        entries.map((entry, at) => JSON.stringify(entry) + (at < entries.length - 1 ? ',' : '')),
      ),
    end: ({ entries, ...log }) =>
      print(`${entries === 0 ? '{"entries": [' : ''}], ${JSON.stringify({ verified: true, ...log }).slice(1)}`),
  }),
  jsonl: () => ({
    page: (entries) => print(entries.map((entry) => JSON.stringify(entry))),
    end: (_, verdict) => note(verdict),
  }),
  csv: csvWriter,
}

function verdictOn({ entries, log_size, log_key }: VerifiedHistory, isPinned: boolean): string[] {
  if (entries === 0) return ['No entry matches.']
  return [
    `Verified ${plural(entries, 'entry', 'entries')}: each has an inclusion proof against the signed log (size ${log_size}).`,
    isPinned
      ? 'The log is signed by the key that you pinned.'
      : `The registry supplied its key. To pin it: --log-key '${log_key}'`,
  ]
}

async function history(id: string | undefined, { format, logKey, newest, ...options }: Options): Promise<void> {
  const { readVerifiedHistory } = await import('./verified-history.ts')
  const pinned = await readLogKey(logKey)
  const writer = await WRITERS[options.json ? 'json' : format](id)
  const query = { ...fieldsOf<HistoryQuery>(options), id, order: newest ? ('newest' as const) : undefined }
  const verifying = progress('Entries verified')
  let count = 0
  const proved = await readVerifiedHistory(await connect(), query, pinned, async (entries) => {
    verifying.done()
    writer.page(entries, count === 0)
    count += entries.length
    verifying.update(count)
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain')
  }).finally(verifying.done)
  writer.end(proved, verdictOn(proved, pinned !== undefined))
}

export function addHistoryCommand(program: Command): void {
  addCommand(program, 'history [id]', "a party's record, or the whole registry's, with every entry's proof checked", [
    'vouchlog history fixer',
    'vouchlog history lab --kind attestation --since 2027-01-01 --format csv > lab.csv',
    'vouchlog history --newest --limit 20 --log-key log.key',
  ])
    .option('--kind <kind>', 'only entries of one kind, such as attestation, observation, revocation, card or decision')
    .option('--skill <skill>', 'only entries about this skill')
    .option('--since <time>', 'only entries logged at or after this time', asTime)
    .option('--until <time>', 'only entries logged at or before this time', asEndTime)
    .option('--newest', 'newest first')
    .option('--limit <n>', 'at most this many (default: all)', asCount)
    .addOption(new Option('--format <format>', 'how to print them').choices(FORMATS).default('table').conflicts('json'))
    .addOption(logKeyOption('trust only this key, and not the one that the registry supplies'))
    .action(history)
}
