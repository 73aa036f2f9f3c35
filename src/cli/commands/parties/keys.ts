// Issuers' signing keys.
import type { Command } from 'commander'
import { fail, quote } from '../../../protocol/errors.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import { addBareCommand, addCommand, asTime, fieldsOf, type JsonOption, type WriteOptions } from '../../command.ts'
import { connect } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { note, plural, show, table } from '../../output.ts'
import { addRotationCommands } from './rotation.ts'

const keyFiles = (): Promise<typeof import('../../key-files.ts')> => import('../../key-files.ts')

async function showPublicHalf(file: string, options: JsonOption): Promise<void> {
  const { did, jwk } = await (await keyFiles()).readSigner(file)
  show(options, { did, public_jwk: jwk }, () => JSON.stringify(jwk))
}

async function makeKey(file: string, options: JsonOption): Promise<void> {
  await (await keyFiles()).makeKeyFile(file)
  await showPublicHalf(file, options)
  note(
    `The private key is in ${file}, which only you can read. Give an admin the public half, for`,
    '`vouchlog enrol ID --role issuer --public-key`; then sign with `import --key` or `attest --key`.',
  )
}

async function list(id: string, options: JsonOption): Promise<void> {
  const { keys, role } = await (await connect()).getPrincipal({ id })
  if (!keys) fail('INVALID_REQUEST', `only issuers have signing keys, and ${quote(id)} is enrolled as ${role}`)
  const rows = keys.map(({ did, status, hosted, log_index, retired_at, compromised_since }) => [
    did,
    status,
    hosted ? 'the registry' : 'the issuer',
    log_index,
    retired_at,
    compromised_since,
  ])
  show(options, keys, () => table(['KEY', 'STATUS', 'HELD BY', 'ENTRY', 'RETIRED', 'VOID FROM'], rows))
}

async function rotate(id: string, options: WriteOptions & { publicKey?: string; hosted?: boolean }): Promise<void> {
  const public_jwk = await (await keyFiles()).readPublicKey(options.publicKey)
  const client = await connect()
  if (!public_jwk && !options.hosted && (await client.getPrincipal({ id })).keys?.at(-1)?.hosted === false) {
    fail('INVALID_REQUEST', `${quote(id)} keeps its own key: pass the new one as --public-key, or pass --hosted`)
  }
  const input = { id, public_jwk, hosted: options.hosted }
  if (options.dryRun) return showPreview('rotateKey', input, options)
  const rotated = await client.rotateKey(input)
  show(options, rotated, () => [
    `${id} now signs as ${rotated.did} (entry ${rotated.log_index}).`,
    'What its old key put in the log stays valid.',
  ])
}

async function compromise(id: string, { dryRun, ...options }: WriteOptions & { since: string }): Promise<void> {
  const input = { ...fieldsOf<Input<'declareCompromise'>>(options), id }
  if (dryRun) return showPreview('declareCompromise', input, options)
  const client = await connect()
  const declared = await client.declareCompromise(input)
  const { did, keys } = await client.getPrincipal({ id })
  const voided = plural(declared.attestations_voided, 'attestation')
  show(options, declared, () => [
    `What ${declared.did} put in the log from ${options.since} on is void (entry ${declared.log_index}).`,
    `That voids ${voided}: see \`vouchlog impact ${declared.log_index}\`.`,
    keys?.at(-1)?.status === 'compromised'
      ? `${id} cannot sign until it has a new key: see \`vouchlog keys rotate --help\`.`
      : `${id} ${declared.new_did ? 'now' : 'still'} signs as ${did}.`,
  ])
}

export function addKeyCommands(program: Command): void {
  const keys = addBareCommand(
    program,
    'keys',
    "make, list, rotate and void issuers' keys; replace API keys and the secret",
    ['vouchlog keys new lab.key > lab.pub.json', 'vouchlog keys rotate lab', 'vouchlog keys replace-api-key router-eu'],
  )
  addCommand(keys, 'new <file>', "make an issuer's own Ed25519 key, and print its public half; needs no server", [
    'vouchlog keys new lab.key > lab.pub.json',
  ]).action(makeKey)
  addCommand(keys, 'public <file>', 'print the public half of a key file', ['vouchlog keys public lab.key']).action(
    showPublicHalf,
  )
  addCommand(keys, 'list <issuer>', 'list the keys that an issuer has had', ['vouchlog keys list lab']).action(list)
  addCommand(keys, 'rotate <issuer>', 'give an issuer a new signing key', [
    'vouchlog keys rotate lab',
    'vouchlog keys new next.key | vouchlog keys rotate lab --public-key -',
  ])
    .option('--public-key <key>', 'its own new public key: a JWK or PEM file, or its text')
    .option('--hosted', 'have the registry host the key of an issuer that kept its own')
    .addOption(dryRunOption())
    .action(rotate)
  addCommand(keys, 'compromise <issuer>', 'void what a key put in the log from a time on; this cannot be undone', [
    'vouchlog keys compromise lab --since 2027-01-02 --reason "key found in a CI log"',
  ])
    .requiredOption('--since <time>', 'the earliest time at which someone else may have had it', asTime)
    .option('--did <did>', 'the key that leaked, from `keys list`; needed if it has had several since that time')
    .option('--reason <text>', 'what happened, for its history')
    .addOption(dryRunOption())
    .action(compromise)
  addRotationCommands(keys)
}
