// Log entries for people, and for spreadsheets.

import type { EntryView } from '../../protocol/routes/log.ts'
import type { Entry, EntryKind, EntryOf } from '../../protocol/stored/entries.ts'
import type { LoggedPolicy } from '../../protocol/stored/policy.ts'
import { asScore, plural, table } from '../output.ts'

/** An entry as a view shows it: times are text, and an attestation's claim is among its members. */
type Shown<K extends EntryKind> = EntryOf<K> & (K extends 'attestation' ? EntryOf<'attestation'>['claim'] : unknown)

function settingsOf({ owner, trust_domain, skills, accreditation, id }: Shown<'amendment' | 'enrolment'>): string[] {
  return [
    owner && owner !== id && `owner ${owner}`,
    trust_domain && trust_domain !== 'default' && `trust domain ${trust_domain}`,
    skills && `skills ${skills.join(', ') || 'none'}`,
    accreditation && `${accreditation.claim_types.join(' and ')} on ${[accreditation.skills].flat().join(', ')}`,
  ].filter((part) => typeof part === 'string')
}

function policyInWords(policy: LoggedPolicy): string {
  const { scales, ...parameters } = { scales: [], ...policy }
  const values = Object.entries(parameters).map((parameter) => parameter.join('='))
  return [values.join(' '), ...scales.map(({ skill, benchmark }) => `${skill} pinned to ${benchmark}`)].join('; ')
}

const SUMMARIES: { [K in EntryKind]: (entry: Shown<K>) => string } = {
  genesis: ({ origin }) => `the log ${origin} begins`,
  enrolment: (entry) => [`${entry.id} as ${entry.role}`, ...settingsOf(entry)].join('; '),
  amendment: (entry) => `${entry.id}: ${settingsOf(entry).join('; ') || 'back to its default owner or trust domain'}`,
  peering: ({ trust_domain, trusted_peers }) =>
    `${trust_domain} trusts ${trusted_peers.join(', ') || 'no other domain'}`,
  api_key: ({ id }) => `${id} has a new API key`,
  status: ({ id, status }) => `${id} is ${status}`,
  rotation: ({ id, signing_key }) => `${id} signs as ${signing_key.did}`,
  compromise: ({ id, did, since }) => `${id}: ${did} is void from ${since}`,
  card: ({ delegate_id, card }) => {
    const claims = card.capabilities.map(({ name, quality_score: score }) =>
      score ? `${name} (claims ${score})` : name,
    )
    return [`${delegate_id}, model ${card.model_version}`, ...claims].join('; ')
  },
  observation: ({ delegate_id, skill, task_id, score, error, outcome, fallback, corrects }) => {
    const result = error ? `${error.category} error` : score === undefined ? (outcome ?? 'ungraded') : asScore(score)
    return `${delegate_id}, ${skill}: ${result} on task ${task_id}${fallback ? ', as a fallback' : ''}${corrects ? ', a correction' : ''}`
  },
  attestation: ({ delegate_id, skill, quality_score, sample_size, benchmark, issuer, id }) =>
    `${delegate_id}, ${skill}: ${asScore(quality_score)} on ${plural(sample_size, 'task')}${benchmark ? ` of ${benchmark}` : ''}, says ${issuer} (${id})`,
  revocation: ({ delegate_id, skill, attestation_id }) => `${delegate_id}, ${skill}: ${attestation_id}`,
  voiding: ({ id, count, since, until }) => `${plural(count, 'observation')} by ${id}, from ${since} to ${until}`,
  retraction: ({ delegate_id, skill, id, results }) =>
    `${delegate_id}, ${skill}: ${plural(results.length, 'result')} by ${id}`,
  policy: ({ policy }) => policyInWords(policy),
  decision: ({ delegate_id, query, basis }) =>
    `${delegate_id} for ${query.skill}${query.task_id ? `, task ${query.task_id}` : ''} (${basis})`,
  contract: ({ id }) => id,
  erasure: ({ erased_index }) => `the annex of entry ${erased_index}`,
  clock_correction: ({ first_index }) => `the entries from ${first_index} on are read at this time`,
}

function summaryOf(view: EntryView): string {
  const summary = (SUMMARIES[view.kind] as (entry: Entry) => string)(view as unknown as Entry)
  const said = view.annex?.reason ?? view.annex?.message
  return `${summary}${said ? `: "${said}"` : ''}${view.erased ? ' (annex erased)' : ''}`
}

/** In one party's history, its id would start nearly every line. */
function withoutSubject(summary: string, id: string | undefined): string {
  const opening =
    id !== undefined && [', ', ': ', ' '].map((mark) => id + mark).find((start) => summary.startsWith(start))
  return opening ? summary.slice(opening.length) : summary
}

export function entryTable(entries: EntryView[], subject: string | undefined): string[] {
  const rows = entries.map((view) => {
    const { log_index, at, kind, by } = view
    return [log_index, at.slice(0, 19).replace('T', ' '), kind, by, withoutSubject(summaryOf(view), subject)]
  })
  return table(['ENTRY', 'TIME (UTC)', 'KIND', 'BY', 'WHAT'], rows)
}

const MEMBERS =
  'log_index at kind by id delegate_id skill model_version issuer benchmark claim_type quality_score sample_size task_id score latency_ms cost_usd'.split(
    ' ',
  )

export const ENTRY_COLUMNS = [...MEMBERS, 'summary']

export const entryCells = (view: EntryView): unknown[] => [...MEMBERS.map((name) => view[name]), summaryOf(view)]
