// `--dry-run`, for the commands that make one write.
import { Option } from 'commander'
import type { Input } from '../protocol/routes/index.ts'
import type { Previewable } from '../protocol/routes/previews.ts'
import { previewTables } from '../protocol/text/previews.ts'
import type { JsonOption } from './command.ts'
import { connect } from './connect.ts'
import { indented, show, table } from './output.ts'

/** JSON is read by programs, which can take longer lists. */
const LISTED_AS_JSON = 1000

export const dryRunOption = (): Option => new Option('--dry-run', 'show what would change, and log nothing')

export async function showPreview<O extends Previewable>(
  operation: O,
  input: Input<O>,
  options: JsonOption,
): Promise<void> {
  const limit = options.json ? LISTED_AS_JSON : undefined
  const preview = await (await connect()).preview({ operation, input, limit })
  const tables = previewTables(preview).map(({ title, header, rows }) => {
    const names = header.map((name) => name.toUpperCase())
    return ['', `${title}:`, indented(table(names, rows))]
  })
  const intro = 'Nothing was changed. Without --dry-run:'
  show(options, preview, () => [intro, indented(preview.summary), tables], preview.notes)
}
