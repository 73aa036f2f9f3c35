// One skill's delegates, assessed. An earlier pool is a memo: what rests on the very same rows is not worked out again.
import type { Rule1Policy } from '../../protocol/stored/policy.ts'
import { dayOf } from '../../protocol/values.ts'
import { hasSkill, ownerOf } from '../../state/parties/parties.ts'
import type { Delegate, Evidence, Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { type Assessment, assess } from './assess.ts'
import { remembered, sameItems } from './collections.ts'
import { Difficulties } from './difficulty.ts'
import { compileDossier, type Dossier, type Setting } from './dossier.ts'
import { byTrust } from './order.ts'
import { type Cell, cellsOf, type Members, sameCells, seatPanel } from './panel.ts'
import { clockOf, standingsIn } from './projection.ts'
import type { Standing } from './standings.ts'
import type { Scoring } from './votes.ts'

/** The delegates that are worked on between two pauses. */
const SLICE = 128
const NO_STANDINGS: readonly Standing[] = []

/** A delegate's evidence, read. */
interface Read {
  dossier: Dossier
  /** The parties that the dossier rests on, each followed by its owner. */
  parties: (Party | string)[]
  isRanked: boolean
}

interface Assessed {
  read: Read
  cells: readonly Cell[]
  shared: Assessment
  /** By the owners that dissent, as they ask. */
  views: Map<string, Assessment>
}

export interface Pool extends Setting, Scoring {
  step: number
  partiesRevision: number
  panel: Members
  /** Every delegate that has had the skill, in order of trust, from which the next sort has little to do. */
  delegates: Assessed[]
}

function partiesBehind(state: State, { delegate, evidence, standings }: Dossier): Read['parties'] {
  const ids = [
    delegate.id,
    ...evidence.series.map(({ issuer }) => issuer),
    ...standings.map(({ reporter }) => reporter),
  ]
  return ids.map((id) => state.parties.get(id) as Party).flatMap((party) => [party, ownerOf(state, party)])
}

function readDelegate(setting: Setting, id: string): Read {
  const { state, skill } = setting
  const delegate = state.parties.get(id) as Delegate
  const standings = standingsIn(state, skill).get(id) ?? NO_STANDINGS
  const dossier = compileDossier(setting, delegate, state.evidence(skill).get(id) as Evidence, standings)
  const isRanked = delegate.status === 'active' && hasSkill(delegate, skill)
  return { dossier, parties: partiesBehind(state, dossier), isRanked }
}

/** In the memo's order, and then those that it lacks. */
function* readAll(setting: Setting, memo: Pool | undefined): Generator<void, Read[]> {
  const { state, skill, time } = setting
  const [evidence, standings] = [state.evidence(skill), standingsIn(state, skill)]
  const holds = ({ read: { dossier, parties }, shared: { delegate_id } }: Assessed): boolean =>
    dossier.evidence === evidence.get(delegate_id) &&
    dossier.standings === (standings.get(delegate_id) ?? NO_STANDINGS) &&
    dossier.since <= time &&
    time < dossier.until &&
    (memo?.partiesRevision === state.parties.revision || sameItems(parties, partiesBehind(state, dossier)))
  const reads: Read[] = []
  for (let place = 0, worked = 0; place < evidence.size; place++) {
    const known = memo?.delegates[place]
    const isKept = known && holds(known)
    reads.push(
      isKept ? known.read : readDelegate(setting, known?.shared.delegate_id ?? (evidence.keys[place] as string)),
    )
    if (!isKept && ++worked % SLICE === 0) yield
  }
  return reads
}

function fitDifficulties(cells: (readonly Cell[])[], memo: Pool | undefined): Pick<Pool, 'panel' | 'difficulties'> {
  const before = memo?.delegates.map((known) => known.cells) ?? []
  if (memo && sameItems(cells, before, (a, b) => a === b || sameCells(a, b))) return memo
  const panel = seatPanel(cells)
  if (memo && sameItems([...panel.values()], [...memo.panel.values()], sameCells)) return memo
  return { panel, difficulties: new Difficulties(panel) }
}

function isScaledAlike({ readings, past }: Dossier, a: Difficulties, b: Difficulties): boolean {
  return a === b || [...readings, ...past].every(({ scale }) => a.easeOf(scale) === b.easeOf(scale))
}

/** Pauses now and then. If the state changes in a pause, the pool that comes of it is good only as a memo. */
export function* assessPool(state: State, skill: string, time: number, earlier?: Pool): Generator<void, Pool> {
  const policy = state.settings.policy as Rule1Policy
  const setting = { state, skill, policy, time }
  const memo = earlier?.policy === policy && dayOf(earlier.time) === dayOf(time) ? earlier : undefined
  const partiesRevision = state.parties.revision
  const { step } = clockOf(state, skill)
  const reads = yield* readAll(setting, memo)
  const cells = reads.map((read, place) => {
    const known = memo?.step === step ? memo.delegates[place] : undefined
    return known?.read === read ? known.cells : cellsOf(read.dossier, policy, step)
  })
  const { panel, difficulties } = fitDifficulties(cells, memo)

  const pool: Pool = { ...setting, step, partiesRevision, panel, difficulties, delegates: [] }
  for (let place = 0, worked = 0; place < reads.length; place++) {
    const [read, own, known] = [reads[place] as Read, cells[place] as readonly Cell[], memo?.delegates[place]]
    if (memo && known?.read === read && isScaledAlike(read.dossier, memo.difficulties, difficulties)) {
      pool.delegates.push(known.cells === own ? known : { ...known, cells: own })
      continue
    }
    pool.delegates.push({ read, cells: own, shared: assess(read.dossier, pool), views: new Map() })
    if (++worked % SLICE === 0) yield
  }
  pool.delegates.sort((a, b) => byTrust(a.shared, b.shared))
  return pool
}

/** The ranked delegates as the asker's owner sees them, in order of trust. */
export function rankedFor(pool: Pool, asker: Party): Assessment[] {
  const owner = ownerOf(pool.state, asker)
  const viewOf = ({ shared, views }: Assessed): Assessment =>
    shared.dissenters.includes(owner) ? remembered(views, owner, () => assess(shared.dossier, pool, owner)) : shared
  return pool.delegates
    .filter(({ read }) => read.isRanked)
    .map(viewOf)
    .sort(byTrust)
}
