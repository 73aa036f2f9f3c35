// The operations that an agent gets as tools. Answers leave out proofs and credentials, which would fill its context.

import { z } from 'zod'
import type { Client } from '../client/client.ts'
import { type Input, type Operation, type Reply, ROUTES } from '../protocol/routes/index.ts'
import type { EntryView } from '../protocol/routes/log.ts'
import type { Route } from '../protocol/routes/route.ts'
import { notablePlans } from '../protocol/text/plans.ts'
import { type Source, sourcesOf } from '../protocol/text/sources.ts'

export interface Tool {
  route: Route
  description: string
  input: z.ZodObject
  readOnly: boolean
  run(client: Client, input: object, signal: AbortSignal): Promise<unknown>
}

interface Shaping<O extends Operation> {
  advice?: string
  input?: z.ZodObject
  defaults?: Partial<Input<O>>
  compact?(reply: Reply<O>): unknown
  readOnly?: boolean
}

function tool<O extends Operation>(operation: O, { advice, input, defaults, compact, readOnly }: Shaping<O>): Tool {
  const route: Route = ROUTES[operation]
  return {
    route,
    description: `${route.summary}. ${advice ?? ''}`.trim(),
    input: input ?? route.input,
    readOnly: readOnly ?? route.method === 'GET',
    async run(client, given, signal) {
      const call = client[operation] as (input: object, options: object) => Promise<Reply<O>>
      const reply = await call({ ...defaults, ...given }, { signal })
      return compact ? compact(reply) : reply
    },
  }
}

const limit = z.int().min(1).max(50).optional()
const SOURCES_SHOWN = 3
const ANNEX_CHARACTERS = 300
const LIST_ITEMS = 10

const rounded = (_name: string, value: unknown): unknown =>
  typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value

const withFewerDigits = (reply: object): unknown => JSON.parse(JSON.stringify(reply, rounded))

function compactSource({ attestation, source, count, score, weight }: Source): object {
  if (!attestation) return { observed_by: source, count, mean: score, weight }
  const { id, issuer, benchmark, quality_score, sample_size } = attestation
  return { attestation_id: id, issuer, benchmark, quality_score, sample_size, weight }
}

function compactRanking({ delegates, ...ranking }: Reply<'rank'>): unknown {
  const brief = delegates.map(({ lineage, ...placing }) => {
    const sources = sourcesOf(lineage).map(compactSource)
    const more_evidence = lineage.omitted + Math.max(sources.length - SOURCES_SHOWN, 0) || undefined
    return { ...placing, alarms: lineage.alarms, evidence: sources.slice(0, SOURCES_SHOWN), more_evidence }
  })
  return { ...ranking, delegates: withFewerDigits(brief) }
}

function compactEntry({ leaf: _leaf, jws: _jws, did: _did, annex, ...entry }: EntryView): unknown {
  const { salt: _salt, card: _card, ...said } = annex ?? {}
  const text = JSON.stringify(said)
  const clipped = text.length > ANNEX_CHARACTERS ? `${text.slice(0, ANNEX_CHARACTERS)}…` : said
  const shortened = (_name: string, value: unknown): unknown =>
    Array.isArray(value) && value.length > LIST_ITEMS
      ? [...value.slice(0, LIST_ITEMS), `… ${value.length - LIST_ITEMS} more`]
      : value
  return { ...JSON.parse(JSON.stringify(entry, shortened)), annex: text === '{}' ? undefined : clipped }
}

export const TOOLS: Record<string, Tool> = {
  list_skills: tool('listSkills', { input: ROUTES.listSkills.input.extend({ limit }), defaults: { limit: 50 } }),
  rank: tool('rank', {
    advice:
      'Compare by trust_score (0 to 1; null means no independent evidence, not a bad record), which is on the scale of the work that `scale` names. claimed_quality is only what the delegate says of itself. `alarms` lists routers whose own results show a fall or an outage. Gives 5 unless `limit` says otherwise.',
    input: ROUTES.rank.input.extend({ limit }),
    defaults: { limit: 5 },
    compact: compactRanking,
  }),
  plans: tool('plans', {
    advice:
      'A cascade tries its steps in order, and goes on only when your own check rejects an answer. To run one, `decide` with the strategy "cascade".',
    compact: (answer) => withFewerDigits({ ...answer, plans: notablePlans(answer) }),
  }),
  compare: tool('compare', {
    advice:
      '`verdict` is better, worse, no_worse or cannot_tell. `difference` is new minus old, with its 90% interval from `low` to `high`. Lists 10 lost and 10 gained tasks unless `limit` says otherwise.',
    input: ROUTES.compare.input.extend({ limit }),
    defaults: { limit: 10 },
    compact: withFewerDigits,
  }),
  decide: tool('decide', {
    advice:
      "Call the delegate at `endpoint`, then `report` how it went, with this answer's `id` as decision_id. If it fails, `targets` has the fallbacks' endpoints.",
    compact: ({ query: _query, router: _router, log_size: _size, ...decision }) => decision,
  }),
  report: tool('observe', {
    advice:
      'Scores are 0 to 1. Report only what you saw: give no score if you could not judge the answer. A second report on the same task corrects the first. Give `attempt: 2` or more if other delegates had already failed the task.',
  }),
  score: tool('score', {
    advice:
      'Use it when you learn later how a task went that you had decided or reported. Scores are 0 to 1. A name that is given again replaces its earlier score.',
  }),
  verify: tool('verify', {
    advice:
      '`valid` is the verdict, and `error` says why not. If the check `revocation` is `not_checked`, the credential may have been revoked: say so.',
    readOnly: true,
    compact: ({ payload, ...verdict }) => ({ ...verdict, says: payload?.credentialSubject ?? payload }),
  }),
  get_attestation: tool('getAttestation', {
    advice: 'Takes an attestation_id from `rank`, and gives its signed `jws`.',
  }),
  history: tool('delegateHistory', {
    advice: 'Gives the newest 20 unless `order` and `limit` say otherwise. A delegate may read only its own.',
    input: ROUTES.delegateHistory.input.omit({ proofs: true }).extend({ limit }),
    defaults: { order: 'newest', limit: 20, proofs: false },
    compact: ({ entries, next_cursor }) => ({ entries: entries.map(compactEntry), next_cursor }),
  }),
}
