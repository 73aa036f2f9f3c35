// Finding an earlier import, and taking it back.
import type { Command } from 'commander'
import { groupsBy } from '../../../importers/groups.ts'
import type { Addition, ImportView } from '../../../protocol/routes/imports.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import { addCommand, asCount, fieldsOf, type JsonOption } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { type Cell, indented, type Lines, plural, show, table } from '../../output.ts'

const HEADER = ['ID', 'WHEN', 'ISSUER', 'SKILL', 'CLAIMS', 'REVOKED', 'NEW DELEGATES', 'FILES']
const NAMES_SHOWN = 5

function some(names: string[], most = NAMES_SHOWN): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}

function rowOf({ id, at, issuer, skill, attestations, revoked, delegates, files }: ImportView): Cell[] {
  return [id, `${at.slice(0, 19)}Z`, issuer, skill, attestations, revoked, delegates, some(files, 2) || undefined]
}

async function list(options: JsonOption): Promise<void> {
  const query = fieldsOf<Input<'listImports'>>(options)
  const imports = await listAll((await connect()).listImports, query, (page) => page.imports)
  show(options, imports, () => table(HEADER, imports.map(rowOf), 'No import matches.'))
}

function inWords({ what, name }: Addition, ids: string[]): string {
  if (what === 'issuer') return `the issuer ${some(ids)}`
  if (what === 'accreditation') return `the accreditation of ${some(ids)} for ${name}`
  return `${what === 'skill' ? `the skill ${name} of ` : ''}${plural(ids.length, 'delegate')} (${some(ids)})`
}

/** One line for all that are of a kind and share a reason. */
function section(title: string, additions: (Addition & { reason?: string })[]): Lines {
  const lines = groupsBy(additions, ({ what, name, reason }) => [what, name, reason]).map((same) => {
    const [first] = same
    const ids = same.map(({ id }) => id)
    return inWords(first, ids) + (first.reason ? `: ${first.reason}` : '')
  })
  return lines.length > 0 && [title, indented(lines)]
}

function summarise(undone: Reply<'undoImport'>): Lines {
  const { dry_run, issuer, skill, revoked, already_revoked, restored, superseded, removed, kept } = undone
  const [revoke, remove, keep] = dry_run
    ? ['Would revoke', 'Would remove', 'Would keep']
    : ['Revoked', 'Removed', 'Kept']
  const earlier = already_revoked > 0 ? `; ${already_revoked} had been revoked already` : ''
  return [
    `${revoke} ${plural(revoked, 'attestation')} by ${issuer} on ${skill}${earlier}.`,
    restored > 0 && `${plural(restored, 'earlier attestation')} ${dry_run ? 'would' : 'will now'} count again.`,
    superseded > 0 &&
      superseded < revoked &&
      `A later import had superseded ${superseded} of them. If it repeated the others, run it again after the undo to bring them back.`,
    section(`${remove}:`, removed),
    section(`${keep}:`, kept),
    (dry_run || revoked + removed.length === 0) && 'Nothing was changed.',
  ]
}

async function undo(id: string, options: JsonOption): Promise<void> {
  const undone = await (await connect()).undoImport({ ...fieldsOf<Input<'undoImport'>>(options), id })
  show(options, undone, () => summarise(undone))
}

export function addImportsCommands(program: Command): void {
  addCommand(program, 'imports', 'list earlier imports, the latest first', ['vouchlog imports --issuer our-lab'])
    .option('--issuer <id>', "only this issuer's")
    .option('--limit <n>', 'at most this many', asCount)
    .action(list)
  addCommand(program, 'undo-import <id>', "revoke an import's claims, and remove what only it has used", [
    'vouchlog undo-import 3f9a1c07b2e4 --dry-run',
    'vouchlog undo-import 3f9a1c07b2e4 --reason "wrong column"',
  ])
    .option('--dry-run', 'show what would be revoked, removed and kept, and stop')
    .option('--reason <text>', 'why, for the log')
    .option('--issuer <id>', "read only this issuer's imports")
    .action(undo)
}
