// Looking parties and skills up, and amending a party.

import type { Command } from 'commander'
import { fail, quote } from '../../../protocol/errors.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { Principal } from '../../../protocol/routes/parties.ts'
import type { AttestedClaimType } from '../../../protocol/values.ts'
import {
  addBareCommand,
  addCommand,
  asCount,
  collect,
  fieldsOf,
  type JsonOption,
  type WriteOptions,
} from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { asScore, type Cell, details, optionalTable, show, table } from '../../output.ts'
import { addDomainCommands } from './domains.ts'
import { accreditedSkills } from './enrol.ts'

const skillsOf = (party: Principal): string[] => [party.skills ?? party.accreditation?.skills ?? []].flat()

const HEADER = ['ID', 'ROLE', 'STATUS', 'OWNER', 'MODEL', 'SKILLS']

function rowOf(party: Principal): Cell[] {
  const { id, role, status, owner, model_version } = party
  return [id, role, status, owner === id ? undefined : owner, model_version, skillsOf(party).join(', ') || undefined]
}

async function list(options: JsonOption): Promise<void> {
  const client = await connect()
  const { skill, ...query } = fieldsOf<Input<'listPrincipals'> & { skill?: string }>(options)
  const { role = 'delegate', ...filters } = query
  if (skill !== undefined && role !== 'delegate') fail('INVALID_REQUEST', '--skill lists delegates: leave out --role')
  const parties =
    skill === undefined
      ? await listAll(client.listPrincipals, query, (page) => page.principals)
      : await listAll(client.listDelegates, { skill, ...filters }, (page) => page.delegates)
  show(options, parties, () => table(HEADER, parties.map(rowOf), 'No party matches.'))
}

function describe(party: Principal): string[] {
  return details([
    ['id', party.id],
    ['role', party.role],
    ['status', party.status],
    ['owner', party.owner],
    ['trust domain', party.trust_domain],
    ['API key', party.has_api_key ? 'issued' : 'none: `vouchlog enrol` gives it one'],
    ['tiers', party.accreditation?.claim_types.join(', ')],
    ['skills', skillsOf(party).join(', ')],
    ['signs as', party.did],
    ['model version', party.model_version],
    ['earlier versions', party.model_versions?.slice(0, -1).join(', ')],
    ['endpoint', party.endpoint],
    ['enrolled in', `entry ${party.log_index}`],
  ])
}

interface AmendOptions extends WriteOptions {
  owner?: string
  trustDomain?: string
  addSkill?: string[]
  removeSkill?: string[]
  addTier?: AttestedClaimType[]
  removeTier?: AttestedClaimType[]
}

function changed<T extends string>(held: T[], added: T[] = [], removed: T[] = []): T[] {
  const absent = removed.find((item) => !held.includes(item))
  if (absent) fail('INVALID_REQUEST', `${quote(absent)} cannot be removed: an admin has given it only ${quote(held)}`)
  return [...new Set([...held, ...added])].filter((item) => !removed.includes(item))
}

async function amend(id: string, options: AmendOptions): Promise<void> {
  const { owner, trustDomain, addSkill, removeSkill, addTier, removeTier } = options
  const client = await connect()
  const party = await client.getPrincipal({ id })
  const changes: Input<'amend'> = { id, owner, trust_domain: trustDomain }
  if (party.accreditation && (addSkill || removeSkill || addTier || removeTier)) {
    changes.accreditation = {
      claim_types: changed(party.accreditation.claim_types, addTier, removeTier),
      skills: accreditedSkills(changed(skillsOf(party), addSkill, removeSkill)),
    }
  } else if (addTier || removeTier) fail('INVALID_REQUEST', `tiers are for issuers, and ${quote(id)} is not one`)
  else if (addSkill || removeSkill) changes.skills = changed(party.assigned_skills ?? [], addSkill, removeSkill)
  else if ((owner ?? trustDomain) === undefined) fail('INVALID_REQUEST', 'nothing to change: --help lists what can be')
  if (options.dryRun) return showPreview('amend', changes, options)
  const amended = await client.amend(changes)
  const now = await client.getPrincipal({ id })
  show(options, amended, () => [`Amended ${id} (entry ${amended.log_index}).`, '', describe(now)])
}

async function trackRecord(id: string, options: JsonOption): Promise<void> {
  const record = await (await connect()).trackRecord({ id })
  const signed = (value: number | null): string | undefined =>
    value === null ? undefined : `${value > 0 ? '+' : ''}${asScore(value)}`
  const rows = record.disagreements.map((on) => [on.delegate_id, on.skill, asScore(on.score), asScore(on.others)])
  show(options, record, () => [
    record.summary,
    '',
    details([
      ['bias on the same work', signed(record.same_work?.bias ?? null)],
      ['bias on all work', signed(record.raw_bias)],
      ['bias, allowing for difficulty', signed(record.bias)],
      [
        'agreement, allowing for difficulty',
        record.agreement === null ? null : `${Math.round(record.agreement * 100)}%`,
      ],
      ['mean difference, allowing for difficulty', asScore(record.mean_absolute_error)],
    ]),
    optionalTable(['DISAGREES ON', 'SKILL', 'ITS SCORE', 'OTHERS'], rows),
  ])
}

export function addPartyCommands(program: Command): void {
  const parties = addBareCommand(program, 'parties', "list, show and amend parties; a reporter's track record", [
    'vouchlog parties --role issuer',
    'vouchlog parties show fixer',
    'vouchlog parties list --help',
  ])
  const examples = ['vouchlog parties --role issuer', 'vouchlog parties --skill code-repair --search gpt']
  addCommand(parties, 'list', 'list parties (the default)', examples, { isDefault: true })
    .option('--role <role>', 'only admin, issuer, router, delegate, auditor or reader')
    .option('--status <status>', 'only active, suspended, withdrawn or removed')
    .option('--skill <skill>', 'only delegates with this skill')
    .option('--search <text>', 'only ids that hold this text')
    .option('--limit <n>', 'at most this many', asCount)
    .action(list)
  addCommand(parties, 'show [id]', 'one party; by default, the one whose API key this is', [
    'vouchlog parties show fixer',
  ]).action(async (id: string | undefined, options: JsonOption) => {
    const client = await connect()
    const party = await (id === undefined ? client.whoami() : client.getPrincipal({ id }))
    show(options, party, () => describe(party))
  })
  addCommand(parties, 'amend <id>', 'change a party; the change applies to its past evidence too', [
    'vouchlog parties amend fixer --owner acme --add-skill code-review',
    "vouchlog parties amend lab --remove-skill '*' --add-skill code-repair --add-tier externally_benchmarked",
  ])
    .option('--owner <name>', 'who gains when it does well')
    .option('--trust-domain <name>', 'its trust domain')
    .option(
      '--add-skill <skill>',
      "assign a skill to a delegate, or accredit an issuer for it ('*' is any); repeatable",
      collect,
    )
    .option('--remove-skill <skill>', 'undo that; repeatable', collect)
    .option('--add-tier <tier>', 'accredit an issuer for issuer_attested or externally_benchmarked', collect)
    .option('--remove-tier <tier>', 'undo that', collect)
    .addOption(dryRunOption())
    .action(amend)
  addCommand(parties, 'track-record <id>', "how an issuer's or a router's scores compare with everyone else's", [
    'vouchlog parties track-record router-eu',
  ]).action(trackRecord)

  addDomainCommands(program)

  addCommand(program, 'skills', 'list skills, with how many active delegates have each', ['vouchlog skills']).action(
    async (options: JsonOption) => {
      const skills = await listAll((await connect()).listSkills, {}, (page) => page.skills)
      const rows = skills.map(({ skill, delegates }) => [skill, delegates])
      const whenEmpty = 'No delegate has a skill yet: see `vouchlog import --help` or `vouchlog register --help`.'
      show(options, skills, () => table(['SKILL', 'DELEGATES'], rows, whenEmpty))
    },
  )
}
