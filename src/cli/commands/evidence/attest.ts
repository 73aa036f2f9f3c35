// How single attestations enter: signed by the registry, on this machine, or by another tool.
import { type Command, Option } from 'commander'
import { fail, within } from '../../../protocol/errors.ts'
import type { Entered } from '../../../protocol/routes/evidence.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import {
  addCommand,
  asCount,
  asEndTime,
  asNumber,
  asTime,
  fieldsOf,
  type JsonOption,
  type WriteOptions,
} from '../../command.ts'
import { connect } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { asScore, note, plural, progress, show, table } from '../../output.ts'
import { addStatusOptions, listSourceOf, type StatusOptions } from '../../status-options.ts'
import type { Candidate } from './submission-status.ts'

interface AttestOptions extends WriteOptions {
  score?: number
  sampleSize?: number
  benchmark?: string
  evidence?: string
  fromObservations?: boolean
  since?: string
  includeSelfReported?: boolean
  key?: string
  signOnly?: boolean
}

async function requestOf(delegate_id: string, options: AttestOptions): Promise<Input<'attest'>> {
  const { score, evidence, fromObservations, since, includeSelfReported, key, signOnly, ...stated } = options
  if (!fromObservations && (score === undefined || stated.sampleSize === undefined)) {
    fail('INVALID_REQUEST', 'give --score and --sample-size, or else --from-observations')
  }
  if (!fromObservations && (since || includeSelfReported)) {
    fail('INVALID_REQUEST', '--since and --include-self-reported go with --from-observations')
  }
  if (signOnly && key === undefined) fail('INVALID_REQUEST', '--sign-only needs --key')
  const { parse, parseJson } = await import('../../../protocol/parse.ts')
  const { ROUTES } = await import('../../../protocol/routes/index.ts')
  const request = {
    claim_type: stated.benchmark && !fromObservations ? 'externally_benchmarked' : 'issuer_attested',
    ...fieldsOf<object>(stated),
    delegate_id,
    quality_score: score,
    evidence: evidence && parseJson(evidence, '--evidence'),
    from_observations: fromObservations && { since, include_self_reported: includeSelfReported },
  }
  return parse(ROUTES.attest.input, request, 'the claim')
}

async function signOffline(request: Input<'attest'>, key: string): Promise<string> {
  if (!request.model_version) fail('INVALID_REQUEST', 'with no server to ask, --sign-only needs --model-version')
  const { signClaim } = await import('../../../importers/publish/own-key.ts')
  return signClaim(await (await import('../../key-files.ts')).readSigner(key), request)
}

async function attest(delegate: string, { dryRun, ...options }: AttestOptions): Promise<void> {
  const request = await requestOf(delegate, options)
  if (options.signOnly) {
    const jws = await signOffline(request, options.key as string)
    return show(options, { jws }, () => jws)
  }
  const signer =
    options.key === undefined ? undefined : await (await import('../../key-files.ts')).readSigner(options.key)
  const { attestOne, credentialFor } = await import('../../../importers/publish/one.ts')
  const client = await connect()
  const jws = await credentialFor(client, request, signer)
  if (dryRun) return jws ? showPreview('submit', { jws }, options) : showPreview('attest', request, options)
  const made = await attestOne(client, request, jws)
  const figures = `${asScore(made.quality_score)} on ${plural(made.sample_size, 'task')}`
  const attested = `Attested ${delegate} at ${figures}, as ${request.claim_type} (entry ${made.log_index}).`
  show(options, made, () => [attested, `  ${made.id}`], made.notes)
}

/** One credential a line, or the JSON that `attest` and `attestations` print. */
async function readCredentials(file: string): Promise<(Candidate & { place: string })[]> {
  const [{ nameOf, readText }, { parseJson }, { readCredential }] = await Promise.all([
    import('../../input.ts'),
    import('../../../protocol/parse.ts'),
    import('../../../credentials/attestation.ts'),
  ])
  const text = await readText(file)
  const items = /^[[{]/.test(text) ? [parseJson(text, nameOf(file))].flat() : text.split(/\s+/)
  return items.map((item, at) => {
    const place = items.length > 1 ? `${nameOf(file)} #${at + 1}` : nameOf(file)
    const jws = String((item as { jws?: unknown } | null)?.jws ?? item)
    const { issuer, kid, status } = within(place, () => readCredential(jws))
    return { place, jws, issuer, kid, status }
  })
}

async function submit(files: string[], options: JsonOption & StatusOptions): Promise<void> {
  const credentials = []
  for (const file of files) credentials.push(await readCredentials(file))
  const all = credentials.flat()
  const { submitEach } = await import('../../../importers/publish/own-key.ts')
  const sending = progress('Submitting')
  const results: ({ place: string } & (Entered | { error: { message: string } }))[] = []
  const client = await connect()
  const { SubmissionStatus } = await import('./submission-status.ts')
  const status = new SubmissionStatus(client, await listSourceOf(options), !!options.allowUnchecked)
  const cleared = []
  for (const [at, credential] of all.entries()) {
    const error = await status.refusalOf(credential)
    if (error) results[at] = { place: credential.place, error }
    else cleared.push({ at, ...credential })
  }
  for await (const [{ at, place }, result] of submitEach(client, cleared, ({ jws }) => jws)) {
    results[at] = { place, ...result }
    sending.update(at + 1, all.length)
  }
  sending.done()
  const refused = results.filter((result) => 'error' in result).length
  const rows = results.map((result) =>
    'error' in result
      ? [result.place, undefined, `refused: ${result.error.message}`]
      : [result.place, result.log_index, [result.id, ...result.notes].join('  ')],
  )
  show(options, { accepted: all.length - refused, refused, results }, () =>
    table(['CREDENTIAL', 'ENTRY', 'RESULT'], rows, 'There was no credential to submit.'),
  )
  if (refused === 0) return
  note(`vouchlog: ${refused} of ${plural(all.length, 'credential')} refused`)
  process.exitCode = 1
}

export function addAttestCommands(program: Command): void {
  addCommand(program, 'attest <delegate>', 'sign one quality claim: a stated score, or one from observations', [
    'vouchlog attest fixer --issuer lab --skill code-repair --benchmark bugs-500 --score 0.79 --sample-size 500',
    'vouchlog attest fixer --issuer lab --skill code-repair --from-observations --since 2027-01-01',
    'vouchlog attest fixer --skill code-repair --score 0.8 --sample-size 200 --key lab.key',
    'vouchlog attest fixer --skill code-repair --score 0.8 --sample-size 200 --key lab.key --model-version 2027.01 --sign-only',
  ])
    .requiredOption('--skill <skill>', 'the skill that was measured')
    .option('--issuer <id>', "the issuer that attests (default: the API key's own)")
    .option('--score <score>', 'the quality, from 0 to 1', asNumber)
    .option('--sample-size <n>', 'the number of tasks behind the score', asCount)
    .option('--benchmark <name>', 'name the benchmark, which makes the claim externally_benchmarked')
    .option('--tier, --claim-type <tier>', 'issuer_attested or externally_benchmarked, in place of that rule')
    .addOption(
      new Option('--from-observations', 'have the registry compute the score').conflicts([
        'score',
        'sampleSize',
        'key',
      ]),
    )
    .option('--since <time>', 'count observations from this time on', asTime)
    .option('--include-self-reported', "count the delegate's own reports too; the credential says so")
    .option('--model-version <version>', "the model version that was measured (default: the card's)")
    .option('--latency-p50-ms <ms>', 'the median time of a task', asNumber)
    .option('--cost-per-call-usd <usd>', 'the mean cost of a task', asNumber)
    .option('--evidence <json>', 'an object, or a list of them, to sign into the credential for good')
    .option('--valid-from <time>', 'when it was measured (default: now)', asTime)
    .option('--valid-until <time>', 'when it expires (default: never; it fades with age)', asEndTime)
    .option('--key <file>', "sign on this machine, with the issuer's own private key")
    .option(
      '--sign-only',
      'with --key and --model-version: print the credential for `vouchlog submit`; needs no server',
    )
    .addOption(dryRunOption().conflicts('signOnly'))
    .action(attest)

  const submitting = addCommand(
    program,
    'submit <files...>',
    'log credentials that an enrolled issuer signed elsewhere',
    ['vouchlog submit fixer.jwt', 'cat *.jwt | vouchlog submit -'],
  )
  addStatusOptions(submitting).action(submit)
}
