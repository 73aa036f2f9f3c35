import type { Command } from 'commander'
import type { ImportedClaim, ImportOptions } from '../../../importers/index.ts'
import { IMPORT_FLAGS } from '../../../importers/options/flags.ts'
import type { HashOptions } from '../../../importers/publish/file-hashes.ts'
import type { Publication } from '../../../importers/publish/index.ts'
import { addCommand, asEndTime, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asScore, type Cell, type Lines, note, plural, progress, show, table, withProgress } from '../../output.ts'

interface Options extends JsonOption, ImportOptions, HashOptions {
  issuer?: string
  key?: string
  register?: boolean
  reissue?: boolean
  validUntil?: string
  dryRun?: boolean
  perTask?: boolean
}

/** After an import the table shows only the best claims. A dry run shows them all. */
const ROWS_SHOWN = 10
const HEADER = ['DELEGATE', 'MODEL', 'BENCHMARK', 'SCORE', 'TASKS', 'DATE']

function rowOf(claim: ImportedClaim): Cell[] {
  const { delegate_id, model_version, benchmark, quality_score, sample_size, valid_from } = claim
  return [delegate_id, model_version, benchmark, asScore(quality_score), sample_size, valid_from?.slice(0, 10)]
}

function summarise(publication: Publication, skill: string): Lines {
  const { issuer, attested, unchanged, held_back, registered, claims, undo } = publication
  const best = claims.toSorted((a, b) => b.quality_score - a.quality_score).slice(0, ROWS_SHOWN)
  const rows = best.map((claim) => [...rowOf(claim), claim.outcome])
  const added = [
    registered.issuer ? `the issuer ${issuer}` : registered.accreditation && `a wider accreditation for ${issuer}`,
    registered.delegates > 0 && plural(registered.delegates, 'delegate'),
    registered.skills > 0 && `the skill for ${plural(registered.skills, 'known delegate')}`,
  ].filter(Boolean)
  const skipped = [unchanged > 0 && `${unchanged} already in the log`, held_back > 0 && `${held_back} held back`]
  return [
    table([...HEADER, 'OUTCOME'], rows),
    claims.length > ROWS_SHOWN &&
      `and ${(claims.length - ROWS_SHOWN).toLocaleString('en')} more; --json lists them all`,
    '',
    added.length > 0 && `Registered ${added.join(' and ')}.`,
    registered.issuer && `For an API key of the issuer's own: vouchlog keys replace-api-key ${issuer}`,
    `${[`${plural(attested, 'claim')} attested by ${issuer}`, ...skipped].filter(Boolean).join('; ')}.`,
    attested > 0 && `To see the ranking: vouchlog rank ${skill}`,
    undo !== undefined && `To take this import back: ${undo}`,
  ]
}

async function importResults(files: string[], options: Options): Promise<void> {
  // The key and the connection are checked first, because reading the files may take long.
  const signer =
    options.key === undefined ? undefined : await (await import('../../key-files.ts')).readSigner(options.key)
  const client = options.dryRun ? undefined : await connect()
  const { readResults } = await import('../../../importers/index.ts')
  const { claims: read, notes } = await withProgress('Bytes read', (update) =>
    readResults(files, { ...options, onProgress: ({ bytesRead, totalBytes }) => update(bytesRead, totalBytes) }),
  )
  note(notes)
  const { checkedClaims } = await import('../../../importers/publish/checks.ts')
  const { withoutSecretHashes } = await import('../../../importers/publish/file-hashes.ts')
  const safe = withoutSecretHashes(read, options)
  note(safe.notes)
  const claims = checkedClaims(safe.claims, options.validUntil)
  if (!client) {
    const until = options.validUntil ? `, valid until ${options.validUntil}` : ''
    const ending = `${plural(claims.length, `${claims[0]?.claim_type} claim`)} on ${options.skill}${until}. Nothing was signed or sent.`
    const { withoutResults } = await import('../../../importers/publish/task-results.ts')
    const shown = options.perTask ? claims : claims.map(withoutResults)
    return show(options, shown, () => [table(HEADER, claims.map(rowOf)), '', ending])
  }

  const { publish } = await import('../../../importers/publish/index.ts')
  const steps = { Registering: progress('Registering'), Attesting: progress('Attesting') }
  const publication = await publish(client, claims, {
    ...options,
    signer,
    onProgress: (step, done, total) => steps[step].update(done, total),
  }).finally(steps.Attesting.done)
  show(options, publication, () => summarise(publication, options.skill))
  note(publication.notes)
}

export function addImportCommand(program: Command): void {
  const command = addCommand(
    program,
    'import <files...>',
    'attest benchmark results from a table, a test report or an evaluation tool',
    [
      'vouchlog import results.csv --issuer our-lab --skill code-repair --benchmark bugs-20 --register',
      'vouchlog import logs/ --skill reasoning --dry-run',
      'vouchlog import results.json --issuer our-lab --skill reasoning --key lab.key',
    ],
  )
    .option('--issuer <id>', "the issuer that attests (default: the API key's own)")
    .option('--key <file>', "sign on this machine, with the issuer's own private key")
    .option('--register', 'as an admin, add the issuer, accreditation, delegates and skills that are missing')
    .option('--publish-results', 'let whoever may read an attestation read its result on each task')
    .option('--file-hash', "put each file's hash in the credentials, even if its results could be guessed from it")
    .option('--no-file-hash', "keep every file's hash out of the credentials")
    .option('--valid-until <time>', 'when the claims expire (default: never; they fade with age)', asEndTime)
    .option('--reissue', 'sign claims again even though they were revoked or superseded, or have expired')
    .option('--dry-run', 'show the claims, and stop; needs no server or issuer')
    .option('--per-task', "with --dry-run --json, also print each claim's per-task results")
    .action(importResults)
  for (const { flags, description, required } of IMPORT_FLAGS) {
    command[required ? 'requiredOption' : 'option'](flags, description)
  }
}
