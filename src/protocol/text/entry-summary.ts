// What each kind of entry says, in one line. The command prints the line, and the console links its references.
import type { EntryView } from '../routes/log.ts'
import type { Entry, EntryKind, EntryOf } from '../stored/entries.ts'
import type { LoggedPolicy } from '../stored/policy.ts'
import { plural } from './words.ts'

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

const settingsOf = ({ owner, trust_domain, skills, accreditation, id }: EntryOf<'amendment' | 'enrolment'>): string =>
  clauses(
    owner && owner !== id && `owner ${owner}`,
    trust_domain && trust_domain !== 'default' && `trust domain ${trust_domain}`,
    skills && `skills ${skills.join(', ') || 'none'}`,
    accreditation && `${accreditation.claim_types.join(' and ')} on ${[accreditation.skills].flat().join(', ')}`,
  )

function policyInWords(policy: LoggedPolicy): string {
  const { scales, ...parameters } = { scales: [], ...policy }
  const values = Object.entries(parameters).map((parameter) => parameter.join('='))
  return clauses(values.join(' '), ...scales.map(({ skill, benchmark }) => `${skill} pinned to ${benchmark}`))
}

const SUMMARIES: { [K in EntryKind]: (entry: EntryOf<K>) => Summary } = {
  genesis: ({ origin }) => line`the log ${origin} begins`,
  enrolment: (entry) => line`${party(entry.id)} as ${clauses(entry.role, settingsOf(entry))}`,
  amendment: (entry) => line`${party(entry.id)}: ${settingsOf(entry) || 'back to its default owner or trust domain'}`,
  peering: (entry) => line`${entry.trust_domain} trusts ${entry.trusted_peers.join(', ') || 'no other domain'}`,
  api_key: ({ id }) => line`${party(id)} has a new API key`,
  status: ({ id, status }) => line`${party(id)} is ${status}`,
  rotation: ({ id, signing_key }) => line`${party(id)} signs as ${signing_key.did}`,
  compromise: ({ id, did, since }) => line`${party(id)}: ${did} is void from ${time(since)}`,
  card: ({ delegate_id, card: { model_version, capabilities } }) => {
    const claims = capabilities.map(({ name, quality_score: score }) => (score ? `${name} (claims ${score})` : name))
    return line`${delegate(delegate_id)}, model ${clauses(model_version, ...claims)}`
  },
  observation: (entry) => {
    const { task_id, score, error, outcome, fallback, corrects } = entry
    const result = error ? `${error.category} error` : (score?.toFixed(3) ?? outcome ?? 'ungraded')
    const remarks = `${fallback ? ', as a fallback' : ''}${corrects ? ', a correction' : ''}`
    return line`${subject(entry)}: ${result} on task ${{ to: 'task', text: task_id }}${remarks}`
  },
  score: ({ task_id, aliases = [], name, score }) =>
    line`${name ?? 'score'} ${score.toFixed(3)} on ${task_id ? line`task ${{ to: 'task', text: task_id }}` : aliases.join(' or ')}`,
  attestation: (entry) => {
    const { issuer, claim } = entry
    const tasks = plural(claim.sample_size, 'task') + (claim.benchmark ? ` of ${claim.benchmark}` : '')
    return line`${subject(entry)}: ${claim.quality_score.toFixed(3)} on ${tasks}, says ${{ to: 'issuer', text: issuer }} (${attestation(claim.id)})`
  },
  revocation: (entry) => line`${subject(entry)}: ${attestation(entry.attestation_id)}`,
  reply: (entry) => line`${subject(entry)}: to ${attestation(entry.attestation_id)}`,
  voiding: ({ id, count, since, until }) =>
    line`${plural(count, 'observation')} by ${party(id)}, from ${time(since)} to ${time(until)}`,
  retraction: (entry) => line`${subject(entry)}: ${plural(entry.results.length, 'result')} by ${party(entry.id)}`,
  policy: ({ policy }) => [policyInWords(policy)],
  decision: ({ delegate_id, query: { skill, task_id }, basis }) =>
    line`${delegate(delegate_id, skill)} for ${skill}${task_id ? `, task ${task_id}` : ''} (${{ to: 'decision', text: basis }})`,
  contract: ({ id }) => [id],
  erasure: ({ erased_index: index }) => line`the annex of ${{ to: 'entry', text: `entry ${index}`, index }}`,
  clock_correction: ({ first_index }) => [`the entries from ${first_index} on are read at this time`],
}

/** Reads the `leaf`, because that is what an inclusion proof covers. */
export function summariseEntry({ leaf }: EntryView): Summary {
  const entry: Entry = JSON.parse(leaf)
  return (SUMMARIES[entry.kind] as (entry: Entry) => Summary)(entry)
}
