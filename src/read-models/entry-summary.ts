// What each kind of entry says, in one line. The command prints the line, and the console links its references.

import { blameFor } from '../contracts/rules/blame.ts'
import type { EntryView } from '../protocol/routes/log.ts'
import type { Accreditation, Entry, EntryKind, EntryOf } from '../protocol/stored/entries.ts'
import type { LoggedPolicy } from '../protocol/stored/policy.ts'
import { copiedFrom } from '../protocol/text/copied.ts'
import { lateScoresInWords } from '../protocol/text/reports.ts'
import { plural } from '../protocol/text/words.ts'
import { DEFAULT_TRUST_DOMAIN } from '../protocol/values.ts'
import { resultOf, violationCodes } from '../state/observations/results.ts'

/** Words that stand for something with a page of its own. */
export type Reference = { text: string } & (
  | { to: 'party' | 'issuer' | 'delegate'; skill?: string }
  | { to: 'attestation' | 'task' | 'decision' }
  | { to: 'entry'; index: number }
)

type Summary = (string | Reference)[]

/** A template tag that keeps references apart from the text, so that no user's text is ever read as markup. */
const line = (words: TemplateStringsArray, ...values: (string | Reference | Summary)[]): Summary =>
  words.flatMap((word, at) => [word, values[at] ?? []].flat())

const party = (text: string): Reference => ({ to: 'party', text })
const delegate = (text: string, skill?: string): Reference => ({ to: 'delegate', text, skill })
const attestation = (text: string): Reference => ({ to: 'attestation', text })
const subject = ({ delegate_id, skill }: { delegate_id: string; skill: string }): Summary =>
  line`${delegate(delegate_id, skill)}, ${skill}`
const time = (instant: number): string => new Date(instant).toISOString()
const clauses = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('; ')

const accreditationInWords = ({ claim_types, skills }: Accreditation): string =>
  claim_types.length > 0
    ? `${claim_types.join(' and ')} on ${[skills].flat().join(', ') || 'no skill'}`
    : 'may sign nothing'

/** An enrolment's defaults go without saying, but an amendment that returns to one is a change. */
function settingsOf(entry: EntryOf<'amendment' | 'enrolment'>): string {
  const { kind, id, owner, trust_domain, skills, accreditation } = entry
  const isChange = kind === 'amendment'
  return clauses(
    owner && (isChange || owner !== id) && `owner ${owner}`,
    trust_domain && (isChange || trust_domain !== DEFAULT_TRUST_DOMAIN) && `trust domain ${trust_domain}`,
    skills && `skills ${skills.join(', ') || 'none'}`,
    accreditation && accreditationInWords(accreditation),
  )
}

function policyInWords(policy: LoggedPolicy): string {
  const { scales, ...parameters } = { scales: [], ...policy }
  const values = Object.entries(parameters).map((parameter) => parameter.join('='))
  return clauses(values.join(' '), ...scales.map(({ skill, benchmark }) => `${skill} pinned to ${benchmark}`))
}

function violationsInWords(entry: EntryOf<'observation'>): string {
  const codes = violationCodes(entry).join(', ')
  if (!codes) return ''
  const { excused } = resultOf(entry, 0)
  if (excused) return `; its input broke the contract (${codes}), so it is excused`
  return blameFor(violationCodes(entry)).against.length > 0
    ? `; it broke its contract (${codes}), so it counts as 0`
    : `, with a violation that is not its fault (${codes})`
}

function reportInWords(entry: EntryOf<'observation'>): Summary {
  const { task_id, score, error, late_scores, hops = [], step, fallback, corrects } = entry
  const others = new Set(hops.flatMap(({ delegate_id }) => (delegate_id === entry.delegate_id ? [] : delegate_id)))
  const remarks = [
    step?.after.length ? `in a cascade, after ${step.after.join(' and ')}` : fallback && 'as a fallback',
    others.size > 0 && `through ${[...others].join(' and ')}`,
    late_scores ? `with late scores (${lateScoresInWords({ late_scores })})` : corrects && 'a correction',
  ].flatMap((remark) => (remark ? `, ${remark}` : []))
  const result = error ? `${error.category} error` : (score?.toFixed(3) ?? 'ungraded')
  return line`${subject(entry)}: ${result} on task ${{ to: 'task', text: task_id }}${remarks}${violationsInWords(entry)}`
}

const SUMMARIES: { [K in EntryKind]: (entry: EntryOf<K>) => Summary } = {
  genesis: ({ origin }) => line`the log ${origin} begins`,
  enrolment: (entry) => line`${party(entry.id)} as ${clauses(entry.role, settingsOf(entry))}`,
  amendment: (entry) => line`${party(entry.id)}: ${settingsOf(entry) || 'no change'}`,
  peering: (entry) => line`${entry.trust_domain} trusts ${entry.trusted_peers.join(', ') || 'no other domain'}`,
  api_key: ({ id }) => line`${party(id)} has a new API key`,
  succession: ({ log_key, leaked_since: since }) => [
    `the log's key is now ${log_key}${since === undefined ? '' : `, after a leak from ${time(since)}`}`,
  ],
  status: ({ id, status }) => line`${party(id)} is ${status}`,
  rotation: ({ id, signing_key }) => line`${party(id)} signs as ${signing_key.did}`,
  compromise: ({ id, did, since }) => line`${party(id)}: ${did} is void from ${time(since)}`,
  earlier_key: ({ id, signing_key }) => line`${party(id)} once signed as ${signing_key.did}`,
  alias: ({ origin, name, id }) => line`${name} at ${origin} is ${party(id)}`,
  card: ({ delegate_id, card: { model_version, capabilities } }) => {
    const claims = capabilities.map(({ name, quality_score: score }) =>
      score === undefined ? name : `${name} (claims ${score})`,
    )
    return line`${delegate(delegate_id)}, model ${clauses(model_version, ...claims)}`
  },
  observation: reportInWords,
  score: ({ task_id, aliases = [], name, score }) =>
    line`${name ?? 'score'} ${score.toFixed(3)} on ${task_id ? line`task ${{ to: 'task', text: task_id }}` : aliases.join(' or ')}`,
  attestation: (entry) => {
    const { issuer, claim } = entry
    const tasks = plural(claim.sample_size, 'task') + (claim.benchmark ? ` of ${claim.benchmark}` : '')
    return line`${subject(entry)}: ${claim.quality_score.toFixed(3)} on ${tasks}, says ${{ to: 'issuer', text: issuer }} (${attestation(claim.id)})`
  },
  revocation: (entry) => {
    if (copiedFrom(entry))
      return line`${subject(entry)}: an attestation by ${{ to: 'issuer', text: entry.issuer }} was revoked (${attestation(entry.attestation_id)})`
    const whose =
      entry.by === entry.issuer
        ? ['its own attestation']
        : line`an attestation by ${{ to: 'issuer', text: entry.issuer }}`
    return line`${subject(entry)}: ${party(entry.by)} revoked ${whose} (${attestation(entry.attestation_id)})`
  },
  reply: (entry) => line`${subject(entry)}: to ${attestation(entry.attestation_id)}`,
  voiding: ({ id, count, since, until }) =>
    line`${plural(count, 'observation')} by ${party(id)}, from ${time(since)} to ${time(until)}`,
  retraction: (entry) => line`${subject(entry)}: ${plural(entry.results.length, 'result')} by ${party(entry.id)}`,
  policy: ({ policy }) => [policyInWords(policy)],
  decision: ({ delegate_id, fallbacks, expected, query: { skill, task_id }, basis }) => {
    const steps = expected ? fallbacks.flatMap((id) => line`, then ${delegate(id, skill)}`) : []
    const task = task_id ? `, task ${task_id}` : ''
    return line`${delegate(delegate_id, skill)}${steps} for ${skill}${task} (${{ to: 'decision', text: basis }})`
  },
  contract: ({ id }) => [id],
  erasure: ({ erased_index: index }) => line`the annex of ${{ to: 'entry', text: `entry ${index}`, index }}`,
  clock_correction: ({ first_index }) => [`the entries from ${first_index} on are read at this time`],
}

/** Reads the `leaf`, because that is what an inclusion proof covers. */
export function summariseEntry({ leaf }: EntryView): Summary {
  const entry: Entry = JSON.parse(leaf)
  const summary = (SUMMARIES[entry.kind] as (entry: Entry) => Summary)(entry)
  const from = 'mirrored_from' in entry && entry.mirrored_from
  return from ? line`${summary}, mirrored from ${from.origin}${'revoked' in entry ? ', already revoked' : ''}` : summary
}
