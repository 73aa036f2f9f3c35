// Attestations that are in the log.
import type { Command } from 'commander'
import { fail } from '../../../protocol/errors.ts'
import type { AttestationView } from '../../../protocol/routes/evidence.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import { mirrorInWords, runsInWords, standingOf } from '../../../protocol/text/attestations.ts'
import { addCommand, asCount, fieldsOf, type JsonOption, type WriteOptions } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { asScore, type Cell, details, plural, show, table } from '../../output.ts'
import { replyLines } from './replies.ts'

const HEADER = ['ID', 'DELEGATE', 'SKILL', 'ISSUER', 'BENCHMARK', 'SCORE', 'TASKS', 'DATE', 'STATUS']

function rowOf(found: AttestationView): Cell[] {
  const { id, delegate_id, skill, issuer, benchmark, quality_score, sample_size, valid_from } = found
  return [
    id,
    delegate_id,
    skill,
    issuer,
    benchmark,
    asScore(quality_score),
    sample_size,
    valid_from.slice(0, 10),
    standingOf(found),
  ]
}

function describe(found: AttestationView): string[] {
  return details([
    ['id', found.id],
    ['status', found.superseded_by ? `superseded by ${found.superseded_by}` : standingOf(found)],
    ['delegate', `${found.delegate_id}, model ${found.model_version}`],
    ['skill', found.skill],
    ['score', `${found.quality_score} on ${plural(found.sample_size, 'task')}`],
    ['tier', found.self_claimed ? "self_claimed: the issuer has the delegate's owner" : found.claim_type],
    ['benchmark', found.benchmark],
    ['run', runsInWords(found.runs)],
    ['set of tasks', found.task_set],
    ['task results', found.results_digest && (found.results_published ? 'published' : 'not published')],
    ['median latency', found.latency_p50_ms && `${found.latency_p50_ms} ms`],
    ['cost per call', found.cost_per_call_usd && `$${found.cost_per_call_usd}`],
    ['issuer', `${found.issuer} (${found.did})`],
    ['valid from', found.valid_from],
    ['valid until', found.valid_until],
    ['logged', `${found.logged_at}, in entry ${found.log_index}`],
    ['mirrored from', found.mirrored_from && mirrorInWords(found.mirrored_from)],
    ['signed about', found.mirrored_from?.signed_delegate_id],
    ['revoked', found.revocation_index && `in entry ${found.revocation_index}`],
    ['credential', found.jws],
  ])
}

async function showResults(id: string | undefined, options: JsonOption): Promise<void> {
  if (id === undefined) fail('INVALID_REQUEST', "--results needs an attestation's id")
  const { task_results } = await (await connect()).getTaskResults({ id })
  const rows = task_results.map(({ task_id, score, cost_usd, latency_ms }) => [task_id, score, cost_usd, latency_ms])
  show(options, task_results, () => table(['TASK', 'SCORE', 'USD', 'MS'], rows))
}

async function list(id: string | undefined, options: JsonOption & { results?: boolean }): Promise<void> {
  if (options.results) return showResults(id, options)
  const client = await connect()
  if (id !== undefined) {
    const one = await client.getAttestation({ id })
    return show(options, one, () => [describe(one), replyLines(one)])
  }
  const query = fieldsOf<Input<'listAttestations'>>(options)
  const all = await listAll(client.listAttestations, query, (page) => page.attestations)
  show(options, all, () => [table(HEADER, all.map(rowOf), 'No attestation matches.'), all.map(replyLines)])
}

async function revoke(id: string, options: WriteOptions & { reason: string }): Promise<void> {
  const input = { id, reason: options.reason }
  if (options.dryRun) return showPreview('revoke', input, options)
  const revoked = await (await connect()).revoke(input)
  show(options, revoked, () => [
    `Revoked ${id} (entry ${revoked.log_index}).`,
    `${revoked.now_counts ?? 'No other attestation'} counts in its place.`,
  ])
}

export function addAttestationCommands(program: Command): void {
  addCommand(program, 'attestations [id]', 'list attestations and whether each counts, or show one', [
    'vouchlog attestations --delegate fixer --status counts',
    'vouchlog attestations urn:uuid:5c1f…',
    'vouchlog attestations urn:uuid:5c1f… --results',
  ])
    .option('--delegate, --delegate-id <id>', 'only those about this delegate')
    .option('--issuer <id>', 'only those by this issuer')
    .option('--skill <skill>', 'only those on this skill')
    .option('--benchmark <name>', 'only those on this benchmark')
    .option('--status <status>', 'only those that have this status, such as counts, superseded, expired or revoked')
    .option('--limit <n>', 'at most this many, oldest first', asCount)
    .option('--results', 'with an id: its result on each task')
    .action(list)
  addCommand(program, 'revoke <attestation-id>', 'revoke an attestation, for good', [
    'vouchlog revoke urn:uuid:5c1f… --reason "the test set had leaked"',
  ])
    .requiredOption('--reason <text>', 'why, for the history')
    .addOption(dryRunOption())
    .action(revoke)
}
