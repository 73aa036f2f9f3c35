// Whether one delegate or version is worse than another, by the best evidence that the two have in common.
import { fail, quote } from '../../../protocol/errors.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import { plural } from '../../../protocol/text/words.ts'
import { compareMatches } from '../../../read-models/comparison/comparison.ts'
import { isPaired, type Match, type Run, type Sides, UNPAIRED } from '../../../read-models/comparison/matches.ts'
import { namesOf } from '../../../state/parties/models.ts'
import { requireIssuer } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { requireHistory } from '../../access/access.ts'
import type { Call, Handler } from '../../call.ts'
import { attestedAlone, attestedMatches, skippedRuns } from './attested.ts'
import { observedAlone, observedMatches } from './observed.ts'
import { measuredModels, resolveVersion, type Version } from './versions.ts'

const DEFAULT_MARGIN = 0.02
const DEFAULT_LIMIT = 1000
const NAMED = 8

const nameOf = ({ delegate, model_version }: Version): string => quote(`${delegate.id}@${model_version}`)
/** `quote` cuts a long name before its closing mark, and a report could then not tell where users' text ends. */
const quoteInFull = (name: string): string => JSON.stringify(name)
const listed = (names: string[]): string => [...new Set(names)].slice(0, NAMED).map(quoteInFull).join(', ')

function measuredVersion({ registry: { state }, caller }: Call, skill: string, name: string): Version {
  const version = resolveVersion(state, skill, name)
  requireHistory(state, caller, version.delegate)
  const measured = measuredModels(state, skill, version.delegate)
  if (measured.some((key) => version.keys.includes(key))) return version
  const others = measured.map((key) => namesOf(key).model_version).reverse()
  const advice = others.length > 0 ? `the versions that have some are ${listed(others)}` : 'import or report some first'
  return fail('NOT_FOUND', `${nameOf(version)} has no results in the skill ${quote(skill)}: ${advice}`)
}

type Query = Input<'compare'>

const isOnlyAttested = ({ benchmark, issuer }: Query): boolean => benchmark !== undefined || issuer !== undefined

/** One side's mean, and what it is a mean of. */
async function alone(call: Call, version: Version, query: Query): Promise<{ run: Run; work: string }> {
  const attested = attestedAlone(call, version, query)
  if (attested)
    return { run: attested.run, work: attested.benchmark ? quoteInFull(attested.benchmark) : 'no named benchmark' }
  const run = isOnlyAttested(query) ? undefined : await observedAlone(call, version, query)
  if (run) return { run, work: `the tasks of ${quoteInFull(run.origin.source)}` }
  const asked = isOnlyAttested(query) ? ' among those asked for' : ', and no scored reports that you may use'
  return fail('NOT_FOUND', `${nameOf(version)} has no attestation that counts${asked}`)
}

async function unrelatedMatch(call: Call, versions: Sides<Version>, query: Query): Promise<Match> {
  if (query.reporter !== undefined) {
    const both = `${nameOf(versions.old)} and ${nameOf(versions.new)}`
    fail('NOT_FOUND', `${quote(query.reporter)} has not scored first attempts by both ${both}`)
  }
  const [old, newer] = [await alone(call, versions.old, query), await alone(call, versions.new, query)]
  const notes = [
    `Only means are compared, because the two have no benchmark or reporter in common: the old is on ${old.work}, and the new on ${newer.work}.`,
    'Either may be the harder work, so the means cannot tell. Run both on one benchmark, under one name.',
  ]
  return { old: old.run, new: newer.run, ...UNPAIRED, isUnrelated: true, isListable: false, notes }
}

export const compare: Handler<'compare'> = async (call, query) => {
  const { state } = call.registry
  const {
    skill,
    issuer,
    reporter,
    margin = DEFAULT_MARGIN,
    limit = DEFAULT_LIMIT,
    shared_only: sharedOnly = false,
  } = query
  const onlyAttested = isOnlyAttested(query)
  if (onlyAttested && reporter !== undefined) fail('INVALID_REQUEST', 'give a reporter, or else a benchmark or issuer')
  requireSkill(state, skill)
  if (issuer !== undefined) requireIssuer(state, issuer)
  const versions = { old: measuredVersion(call, skill, query.old), new: measuredVersion(call, skill, query.new) }
  if (versions.old.model_version === versions.new.model_version && versions.old.delegate === versions.new.delegate) {
    fail('INVALID_REQUEST', `both sides are ${nameOf(versions.old)}: name the other version, as delegate@version`)
  }

  const attested = reporter === undefined ? await attestedMatches(call, versions, query) : []
  const observed = onlyAttested || attested.some(isPaired) ? [] : await observedMatches(call, versions, query)
  const matches = [attested.filter(isPaired), observed.filter(isPaired), attested, observed].find(
    ({ length }) => length > 0,
  ) ?? [await unrelatedMatch(call, versions, query)]

  const names = ({ delegate, model_version }: Version) => ({ delegate_id: delegate.id, model_version })
  const basis = matches[0]?.new.origin.attestation_id ? 'attestations' : 'observations'
  const skipped = skippedRuns(call, versions.old, query, basis === 'attestations' ? attested : [])
  const sides = { old: names(versions.old), new: names(versions.new) }
  const comparison = compareMatches(matches, [...skipped.values()], sides, { margin, limit, sharedOnly })
  if (skipped.size > 0) {
    const benchmarks = `${plural(skipped.size, 'benchmark')} (${listed([...skipped.keys()])})`
    comparison.notes.push(`The missing tasks include the whole of ${benchmarks}.`)
  }
  const leftOut = attested.filter((match) => !matches.includes(match)).map((match) => match.benchmark ?? '')
  if (leftOut.length > 0) {
    const benchmarks = `${plural(leftOut.length, 'benchmark')} on which only means compare (${listed(leftOut)})`
    comparison.notes.push(`The comparison leaves out ${benchmarks}. Name one to compare on it.`)
  }
  return { skill, basis, ...comparison }
}
