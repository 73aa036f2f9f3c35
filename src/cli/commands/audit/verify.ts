import { writeFile } from 'node:fs/promises'
import type { Command } from 'commander'
import type { OfflineVerdict } from '../../../audit/offline.ts'
import type { Client } from '../../../client/client.ts'
import type { QuorumRequest } from '../../../client/witnessing.ts'
import { fail } from '../../../protocol/errors.ts'
import type { Verification } from '../../../protocol/routes/evidence.ts'
import { asOf } from '../../../protocol/text/dates.ts'
import type { Witnessing } from '../../../protocol/witnessing.ts'
import { addCommand, asDateOrTime, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { details, indented, type Lines, note, show } from '../../output.ts'
import { addStatusOptions, type StatusOptions } from '../../status-options.ts'
import { logKeyOption, readLogKey } from './log-key.ts'
import { withOwnLists } from './own-lists.ts'
import { addQuorumOptions, type QuorumOptions, readQuorum } from './quorum-options.ts'
import { witnessingRows } from './witnessing-rows.ts'

interface VerifyOptions extends JsonOption, StatusOptions, QuorumOptions {
  proof?: string
  logKey?: string
  successions?: string
  saveProof?: string
  asOf?: string
}

async function readJws(given: string): Promise<string> {
  if (/^eyJ[\w-]*\.[\w-]{20,}\.[\w-]*$/.test(given)) return given
  const text = await (await import('../../input.ts')).readText(given)
  return (await import('../../../credentials/pasted-jws.ts')).pastedJws(text, given)
}

async function offline(jws: string, options: VerifyOptions): Promise<OfflineVerdict> {
  const logKey = await readLogKey(options.logKey)
  if (options.proof === undefined || logKey === undefined || options.saveProof !== undefined) {
    fail(
      'INVALID_REQUEST',
      'to verify offline, give both --proof and --log-key. To get a proof, verify through the registry with --save-proof alone',
    )
  }
  const [{ verifyOffline }, { readText }] = await Promise.all([
    import('../../../audit/offline.ts'),
    import('../../input.ts'),
  ])
  const now = options.asOf === undefined ? Date.now() : Date.parse(options.asOf)
  const { readSuccessionsFile } = await import('../../../hosts/auditor/successions-file.ts')
  const file = options.successions
  const successions = file === undefined ? [] : readSuccessionsFile(await readText(file), file)
  const [proof, request] = [await readText(options.proof), await readQuorum(options)]
  const verdict = await verifyOffline(jws, { proof, logKey, successions, now })
  if (!request) return verdict
  const [{ withQuorum }, { currentLogKey }] = await Promise.all([
    import('../../../audit/witnessed-verdict.ts'),
    import('../../../log/succession.ts'),
  ])
  return withQuorum(verdict, jws, {
    proof,
    logKey: currentLogKey(logKey, successions),
    quorum: { ...request, now: Date.now() },
  })
}

/** The registry's verdict with the witnesses' check added, and the proof that was checked. */
async function witnessed(
  client: Client,
  jws: string,
  given: Verification,
  request: QuorumRequest,
): Promise<{ verdict: Verification; proof?: string }> {
  const [{ withQuorum }, { quorumNow, witnessedProof }, logKey] = await Promise.all([
    import('../../../audit/witnessed-verdict.ts'),
    import('../../../client/witnessing.ts'),
    client.logKey(),
  ])
  const index = given.valid ? given.log_index : undefined
  const proof = index === undefined ? undefined : await witnessedProof(client, index, logKey, request)
  return { verdict: withQuorum(given, jws, { proof, logKey, quorum: quorumNow(request) }), proof }
}

async function online(jws: string, { asOf: as_of, saveProof, ...options }: VerifyOptions): Promise<Verification> {
  const [client, request] = [await connect(), await readQuorum(options)]
  const given = await client.verify({ jws, as_of })
  const { verdict, proof } = request ? await witnessed(client, jws, given, request) : { verdict: given }
  if (saveProof === undefined) return verdict
  if (verdict.log_index === undefined) {
    note('It is not in the log, so there is no proof to save.')
    process.exitCode = 1
  } else {
    await writeFile(saveProof, proof ?? (await client.getProof({ index: verdict.log_index })))
    note(`Saved its proof as ${saveProof}.`)
  }
  return verdict
}

function verdictLines(verdict: Partial<Verification & OfflineVerdict & { witnessing: Witnessing }>): Lines {
  const { valid, error, cannot_know = [], checks = [] } = verdict
  const subject = valid ? (verdict.payload?.credentialSubject as Record<string, unknown> | undefined) : undefined
  const named = (result: string): string => checks.flatMap((one) => (one.result === result ? one.check : [])).join(', ')
  const what = verdict.kind === 'receipt' ? 'receipt' : 'credential'
  const unchecked = named('not_checked') && `, but ${named('not_checked')} was not checked`
  const scope = cannot_know.length > 0 ? ', as far as can be known offline' : unchecked
  const facts = details([
    ['id', verdict.id],
    ['issuer', verdict.issuer],
    ['claim', subject?.skill ? `${subject.delegate_id} scores ${subject.quality_score} in ${subject.skill}` : null],
    ['tier', verdict.claim_type],
    ['key', verdict.key_status],
    ['status', verdict.status],
    ['entry', verdict.log_index],
    ...witnessingRows(verdict.witnessing),
    ['passed', named('passed')],
    ['failed', named('failed')],
    ['not checked', named('not_checked')],
  ])
  return [
    valid ? `The ${what} is valid${scope}.` : `The ${what} is NOT valid (${error?.code}): ${error?.message}`,
    indented(facts),
    verdict.notes,
    cannot_know.length > 0 && ['Offline, it cannot be known:', indented(cannot_know)],
  ]
}

async function verify(file: string, options: VerifyOptions): Promise<void> {
  const jws = await readJws(file)
  const isOffline = (options.proof ?? options.logKey ?? options.successions) !== undefined
  const asked = { ...options, asOf: asOf(options.asOf, Date.now()) }
  const verdict = await withOwnLists(await (isOffline ? offline : online)(jws, asked), asked)
  show(options, verdict, () => verdictLines(verdict))
  if (!verdict.valid) process.exitCode = 1
}

export function addVerifyCommand(program: Command): void {
  const command = addCommand(
    program,
    'verify <file>',
    'check a credential or a receipt: a file, - for standard input, or the JWS itself',
    [
      'vouchlog verify fixer.jwt --save-proof fixer.tlog-proof',
      'vouchlog verify fixer.jwt --proof fixer.tlog-proof --log-key log.key',
    ],
  )
    .option('--as-of <time>', 'the verdict at this time, or at the end of this date in UTC', asDateOrTime)
    .option('--save-proof <file>', 'also save the proof that it is in the log')
    .option('--proof <file>', 'verify offline, with this proof')
    .addOption(logKeyOption('with --proof'))
    .option('--successions <file>', 'with --proof: a copy of /log/successions, if the log has changed its key')
  addQuorumOptions(addStatusOptions(command)).action(verify)
}
