// Shows another registry's issuers, enrols the chosen ones, and writes them into the relay's file.

import type { Client } from '../../../client/client.ts'
import { secretIn } from '../../../config/file.ts'
import { didKeyToJwk } from '../../../credentials/keys.ts'
import { parseVerifierKey } from '../../../log/note.ts'
import { normalLogKey } from '../../../log/succession.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { parse } from '../../../protocol/parse.ts'
import { type Input, ROUTES } from '../../../protocol/routes/index.ts'
import type { ListedIssuer } from '../../../protocol/routes/issuer-feeds.ts'
import type { Accreditation } from '../../../protocol/stored/entries.ts'
import { shellWord } from '../../../protocol/text/shell.ts'
import type { AttestedClaimType } from '../../../protocol/values.ts'
import { sourceUrl } from '../../../relay/follow/config.ts'
import { Source } from '../../../relay/follow/source.ts'
import { fromSource, readAnswer, sourceClient } from '../../../relay/follow/source-client.ts'
import type { JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { details, show, table } from '../../output.ts'
import { readLogKey } from '../audit/log-key.ts'
import { accreditedSkills } from '../parties/enrol.ts'
import { readRelayFile, saveRelayFile, withFollowed } from './relay-file.ts'

interface SetUpOptions extends JsonOption {
  issuer?: string[]
  alias?: string[]
  apiKeyEnv?: string
  logKey?: string
  config: string
  tier?: AttestedClaimType[]
  skill?: string[]
  trustDomain?: string
}

interface Choice {
  name: string
  id: string
  did: string
  accreditation: Accreditation
  /** Absent if it is enrolled already. */
  enrolment?: Input<'enrol'>
}

const MOST_PAGES = 10

async function issuersOf(client: Client): Promise<ListedIssuer[]> {
  const issuers: ListedIssuer[] = []
  let cursor: string | undefined
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const answer = await fromSource(client, client.listIssuers({ limit: LIMITS.pageItems, cursor }))
    const page = readAnswer(client, ROUTES.listIssuers.reply, answer)
    issuers.push(...page.issuers)
    if (page.next_cursor === null) return issuers
    cursor = page.next_cursor
  }
  return fail('TOO_LARGE', `${client.url} lists over ${MOST_PAGES * LIMITS.pageItems} issuers: write the file by hand`)
}

function namesIn(text: string, option: string): [theirs: string, ours: string] {
  const [, theirs, ours] = /^([^=]+)=(.+)$/.exec(text) ?? []
  return theirs && ours ? [theirs, ours] : fail('INVALID_REQUEST', `${option}: ${quote(text)} must be THEIRS=OURS`)
}

/** Checks everything about one issuer, and changes nothing. */
async function choose(
  registry: Client,
  source: Source,
  listed: ListedIssuer,
  id: string,
  options: SetUpOptions,
): Promise<Choice> {
  const name = listed.id
  const page = await source.page({ id: name, limit: 1 })
  const { keys } = page.open()
  const { did } = keys.at(-1) ?? fail('INVALID_PROOF', `the source proves no key of ${quote(name)}`)
  if (did !== listed.did) fail('INVALID_PROOF', `the source's log gives ${quote(name)} another key than its list does`)
  const known = await registry.getPrincipal({ id }).catch((error) => {
    if (error?.code !== 'UNKNOWN_PARTY') throw error
  })
  if (known && known.status !== 'removed') {
    const isSame = keys.some((key) => known.keys?.some((held) => !held.hosted && held.did === key.did))
    if (isSame && known.accreditation) return { name, id, did, accreditation: known.accreditation }
    const example = shellWord(`${name}=their-${name}`)
    fail(
      'CONFLICT',
      `${quote(id)} is already enrolled here, with another key or role: choose an id, as in --issuer ${example}`,
    )
  }
  const accreditation = {
    claim_types: options.tier ?? listed.accreditation.claim_types,
    skills: options.skill ? accreditedSkills(options.skill) : listed.accreditation.skills,
  }
  // Issuers with one owner there get one vote here, and no name from there can pass for an owner here.
  const owner = `${listed.owner}@${page.checkpoint.origin}`.slice(0, LIMITS.idLength)
  const enrolment = {
    id,
    role: 'issuer',
    owner,
    trust_domain: options.trustDomain,
    public_jwk: didKeyToJwk(did),
    accreditation,
  }
  return { name, id, did, accreditation, enrolment: parse(ROUTES.enrol.input, enrolment, `the issuer ${quote(name)}`) }
}

const scopeOf = ({ claim_types, skills }: Accreditation): string[] => [
  claim_types.join(', '),
  [skills].flat().join(', '),
]

export async function setUp(given: string | undefined, options: SetUpOptions): Promise<void> {
  const url = sourceUrl('the address', given ?? fail('INVALID_REQUEST', "give the other registry's address"))
  const file = await readRelayFile(options.config, url)
  const api_key_env = options.apiKeyEnv ?? file.followed?.api_key_env
  const client = sourceClient(url, secretIn(process.env, '--api-key-env', api_key_env))
  const pinned = (await readLogKey(options.logKey)) ?? file.followed?.log_key
  const log_key = normalLogKey(pinned ?? (await fromSource(client, client.logKey())))
  const [listed, head] = await Promise.all([issuersOf(client), new Source(client, log_key).checkpoint()])
  const heading = details([
    ['registry', url],
    ['log key', log_key],
    ['succeeded by', head.logKey === log_key ? null : head.logKey],
  ])
  const caution =
    !pinned && "The log key is the registry's own word. Compare it with one from its operator, or give --log-key."

  if (!options.issuer && !(options.alias && file.followed)) {
    if (options.alias) fail('INVALID_REQUEST', 'name the issuers to follow too, with --issuer')
    const rows = listed.map(({ id, status, did, accreditation }) => [id, status, did, ...scopeOf(accreditation)])
    const list = table(['ISSUER', 'STATUS', 'KEY', 'TIERS', 'SKILLS'], rows, 'It has no issuer.')
    const next =
      'Nothing was changed. To follow one, add --issuer NAME, or --issuer NAME=ID to give it another id here.'
    const { name: origin } = parseVerifierKey(log_key)
    return show(options, { url, origin, log_key, issuers: listed }, () => [heading, '', list], [caution, next])
  }

  const registry = await connect()
  // The relay may have followed a succession since the file was written, and the retired key must not undo that.
  const [known] = (await registry.listSources({ log_key })).sources
  const source = new Source(client, known?.checkpoint?.log_key ?? log_key)
  const choices: Choice[] = []
  for (const text of new Set(options.issuer)) {
    const isName = !text.includes('=') || listed.some(({ id }) => id === text)
    const mapped = new Map(Object.entries(file.followed?.issuers ?? {}))
    const [name, id] = isName ? [text, mapped.get(text) ?? text] : namesIn(text, '--issuer')
    const issuer = listed.find((one) => one.id === name)
    if (!issuer)
      fail('UNKNOWN_PARTY', `${url} has no issuer ${quote(name)}, only ${quote(listed.map((one) => one.id))}`)
    choices.push(await choose(registry, source, issuer, id, options))
  }
  const aliases = options.alias && Object.fromEntries(options.alias.map((text) => namesIn(text, '--alias')))
  const issuers = Object.fromEntries(choices.map(({ name, id }) => [name, id]))
  const text = withFollowed(file, { url, log_key, api_key_env, issuers, aliases })
  // The issuers' API keys are dropped, since only the relay writes for them.
  for (const { enrolment } of choices) if (enrolment) await registry.enrol(enrolment)
  await saveRelayFile(file, text)

  const rows = choices.map(({ name, id, did, accreditation }) => [name, id, did, ...scopeOf(accreditation)])
  const followed = choices.map(({ enrolment, ...choice }) => ({ ...choice, enrolled: !!enrolment }))
  show(
    options,
    { url, log_key, config: file.path, issuers: followed, aliases },
    () => [
      heading,
      rows.length > 0 && ['', table(['ISSUER', 'HERE', 'KEY', 'TIERS', 'SKILLS'], rows)],
      '',
      `Saved in ${file.path}. Start or restart the relay: vouchlog relay --config ${shellWord(file.path)}`,
    ],
    caution,
  )
}
