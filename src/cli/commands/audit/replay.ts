import type { Command } from 'commander'
import type { AuditReport } from '../../../hosts/auditor/run.ts'
import { fail } from '../../../protocol/errors.ts'
import { addCommand, collect, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { details, indented, type Lines, plural, show, withProgress } from '../../output.ts'
import { logKeyOption, readLogKey } from './log-key.ts'
import { addQuorumOptions, type QuorumOptions, readQuorum } from './quorum-options.ts'
import { witnessingRows } from './witnessing-rows.ts'

interface AuditOptions extends JsonOption, QuorumOptions {
  dir?: string
  logKey?: string
  checkpoint?: string[]
  older?: boolean
}

const PINNED = { option: 'as given', memory: 'as pinned earlier', first_use: 'first seen now' }

function auditLines(report: AuditReport): Lines {
  const { entries, rankings, status_lists = 0 } = report
  const answers = `${plural(rankings ?? 0, 'ranking')} and ${plural(status_lists, 'status list')} follow from the log`
  const checked = `${plural(entries.attestation ?? 0, 'credential')}, ${plural(entries.observation ?? 0, 'observation')}`
  const facts = details([
    ['log key', `${report.log_key} (${PINNED[report.log_key_from]})`],
    ['root', report.root],
    ['extends', report.extends && `the ${plural(report.extends, 'entry', 'entries')} last audited`],
    ...witnessingRows(report.witnessing),
    ['checked', checked],
    ['recomputed', plural(entries.decision ?? 0, 'decision')],
    ['erasures', entries.erasure],
    ...report.clock_corrections.map(({ log_index, by, first_index, at, dated_until }): [string, string] => [
      'clock',
      `entry ${log_index}, by ${by}, reads the entries from ${first_index} on at ${at}; they are dated up to ${dated_until}`,
    ]),
    ['today', rankings === undefined ? undefined : answers],
  ])
  return [`The audit passed: ${plural(report.log_size, 'entry', 'entries')} of ${report.source}`, indented(facts)]
}

async function audit({ dir, older, checkpoint: checkpoints = [], ...options }: AuditOptions): Promise<void> {
  const { auditExport, auditRegistry } = await import('../../../hosts/auditor/run.ts')
  if (older && dir === undefined) fail('INVALID_REQUEST', '--older goes with --dir: a live registry may never go back')
  const logKey = await readLogKey(options.logKey)
  const quorum = await readQuorum(options)
  const report = await withProgress('Entries', async (onProgress) => {
    const request = { logKey, checkpoints, older, quorum, onProgress }
    return dir === undefined ? auditRegistry(await connect(), request) : auditExport(dir, request)
  })
  show(options, report, () => auditLines(report), report.notes)
}

async function exportTo(dir: string, options: JsonOption & QuorumOptions & { logKey?: string }): Promise<void> {
  const { exportLog } = await import('../../../hosts/auditor/export.ts')
  const [client, logKey] = [await connect(), await readLogKey(options.logKey)]
  const quorum = await readQuorum(options)
  const result = await withProgress('Entries', (onProgress) => exportLog(client, dir, onProgress, logKey, quorum))
  const erased =
    result.annexes_erased > 0 ? `, and removed ${plural(result.annexes_erased, 'erased annex', 'erased annexes')}` : ''
  show(options, result, () => [
    `Added ${plural(result.added, 'entry', 'entries')}${erased}. ${result.dir} now holds ${result.log_size.toLocaleString('en')}.`,
    indented(details(witnessingRows(result.witnessing))),
    `Check it with: vouchlog audit --dir ${dir}`,
  ])
}

export function addReplayCommands(program: Command): void {
  const auditCommand = addCommand(
    program,
    'audit',
    'replay the whole log: every hash, signature, authority and routing decision',
    ['vouchlog audit', 'vouchlog audit --dir export --log-key log.key', 'vouchlog audit --witness witness.key'],
  )
    .option('--dir <dir>', 'audit an export, with no network')
    .addOption(logKeyOption('the key to trust, instead of the first one seen'))
    .option(
      '--checkpoint <file>',
      'a checkpoint that someone else was given, which the log must extend (repeatable)',
      collect,
    )
    .option('--older', 'the export is known to be older than the log last audited here')
  addQuorumOptions(auditCommand).action(audit)

  const exportCommand = addCommand(program, 'export <dir>', 'write the log as static files, adding only what is new', [
    'vouchlog export export',
  ]).addOption(logKeyOption('refuse any log but this'))
  addQuorumOptions(exportCommand).action(exportTo)
}
