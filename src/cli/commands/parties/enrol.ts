// Parties joining and leaving.
import type { Command } from 'commander'
import { fail } from '../../../protocol/errors.ts'
import type { PartyStatus } from '../../../protocol/stored/entries.ts'
import type { AttestedClaimType, Role } from '../../../protocol/values.ts'
import { addCommand, asSeconds, collect, type WriteOptions } from '../../command.ts'
import { connect } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { details, indented, show } from '../../output.ts'

interface EnrolOptions extends WriteOptions {
  role: Role
  owner?: string
  trustDomain?: string
  skill?: string[]
  tier?: AttestedClaimType[]
  publicKey?: string
  expiresIn?: number
}

export const SHOWN_ONCE = 'The API key is shown only now. Its holder sets VOUCHLOG_API_KEY to it.'

async function enrol(id: string, options: EnrolOptions): Promise<void> {
  const { role, owner, trustDomain, skill, tier, publicKey, expiresIn: expires_in_seconds } = options
  const isIssuer = role === 'issuer'
  if (isIssuer && !skill)
    fail('INVALID_REQUEST', "say what this issuer may attest: --skill SKILL, or --skill '*' for any")
  if (!isIssuer && (tier || publicKey)) fail('INVALID_REQUEST', '--tier and --public-key are for --role issuer')
  const public_jwk =
    publicKey === undefined ? undefined : await (await import('../../key-files.ts')).readPublicKey(publicKey)
  const claim_types = [...new Set(tier ?? (['issuer_attested'] as const))]
  const scope = isIssuer ? { accreditation: { claim_types, skills: accreditedSkills(skill ?? []) } } : { skills: skill }
  const input = { id, role, owner, trust_domain: trustDomain, public_jwk, expires_in_seconds, ...scope }
  if (options.dryRun) return showPreview('enrol', input, options)
  const enrolled = await (await connect()).enrol(input)
  const facts = details([
    ['API key', enrolled.api_key],
    ['expires', enrolled.expires_at],
    ['signs as', enrolled.did && `${enrolled.did} (${public_jwk ? 'its own key' : 'a key that the registry hosts'})`],
    ['may attest', isIssuer ? `${claim_types.join(' and ')} claims on ${skill?.join(', ')}` : undefined],
  ])
  show(options, enrolled, () => [
    `Enrolled ${id} as ${role} (entry ${enrolled.log_index}).`,
    indented(facts),
    SHOWN_ONCE,
  ])
}

export const accreditedSkills = (skills: string[]): string[] | '*' => (skills.includes('*') ? '*' : skills)

const STATUS_COMMANDS: [name: string, status: Exclude<PartyStatus, 'removed'>, summary: string][] = [
  ['suspend', 'suspended', 'stop a party for now: its key, its evidence and its place in rankings'],
  ['reinstate', 'active', 'make a suspended or withdrawn party active again'],
  ['withdraw', 'withdrawn', 'take a party out of the registry; its history stays'],
]

export function addEnrolmentCommands(program: Command): void {
  addCommand(program, 'enrol <id>', 'add a party, and print its API key once', [
    'vouchlog enrol router-eu --role router',
    'vouchlog enrol fixer --role delegate --owner acme --skill code-repair',
    "vouchlog enrol lab --role issuer --tier externally_benchmarked --skill '*' --public-key lab.pub.json",
  ])
    .alias('enroll')
    .requiredOption('--role <role>', 'admin, issuer, router, delegate, auditor or reader')
    .option(
      '--owner <name>',
      "who gains when it does well; an owner's word on its own delegates counts only for itself",
    )
    .option('--trust-domain <name>', 'its trust domain (default: default)')
    .option('--skill <skill>', "a delegate's skill, or one that an issuer may attest ('*' is any); repeatable", collect)
    .option(
      '--tier <tier>',
      'what an issuer may sign: issuer_attested (default) or externally_benchmarked; repeatable',
      collect,
    )
    .option('--public-key <key>', "an issuer's own public key: a JWK or PEM file, or its text (default: a hosted key)")
    .option('--expires-in <duration>', "its API key's lifetime, such as 90d (default: it never expires)", asSeconds)
    .addOption(dryRunOption())
    .action(enrol)

  for (const [name, status, summary] of STATUS_COMMANDS) {
    addCommand(program, `${name} <id>`, summary, [`vouchlog ${name} router-eu --reason "ticket 4711"`])
      .option('--reason <text>', 'why, for its history')
      .addOption(dryRunOption())
      .action(async (id: string, options: WriteOptions & { reason?: string }) => {
        const input = { id, status, reason: options.reason }
        if (options.dryRun) return showPreview('setStatus', input, options)
        const changed = await (await connect()).setStatus(input)
        show(options, changed, () => `${id} is now ${status} (entry ${changed.log_index}).`)
      })
  }
}
