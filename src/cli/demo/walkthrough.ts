// Shows why self-claims mislead, and what a registry does about it. Every figure is read back from the server.

import type { Client } from '../../client/client.ts'
import type { RankedDelegate } from '../../protocol/rankings.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import type { EntryView } from '../../protocol/routes/log.ts'
import { readVerifiedHistory } from '../commands/audit/verified-history.ts'
import { plansTable } from '../commands/routing/plan.ts'
import { attested, observed } from '../commands/routing/ranking-table.ts'
import { asScore, indented, type Lines, table } from '../output.ts'
import type { DemoRegistry } from './registry.ts'

type Say = (...lines: Lines[]) => void

const skill = 'code-repair'
/** `quality` is the share of tasks that each really solves, which the registry is never told. */
const DELEGATES = [
  { id: 'patchwright', claims: 0.85, quality: 0.86, tasks: 120, usd: 0.42 },
  { id: 'steady-hand', claims: 0.75, quality: 0.76, tasks: 120, usd: 0.04 },
  { id: 'crammer', claims: 0.95, quality: 0.62, tasks: 0, usd: 0.2 },
  { id: 'miracle-fix', claims: 0.99, quality: 0.44, tasks: 120, usd: 0.05 },
  { id: 'hype-coder', claims: 0.97, quality: 0.54, tasks: 120, usd: 0.31 },
]
const BOASTER = 'miracle-fix'
const CRAMMER = 'crammer'

async function enrolDelegates(demo: DemoRegistry, say: Say): Promise<Client> {
  const clients = new Map<string, Client>()
  for (const { id, claims } of DELEGATES) {
    const delegate = await demo.enrol({ id, role: 'delegate' })
    const capabilities = [{ name: skill, quality: { quality_score: claims } }]
    await delegate.putCard({ delegate_id: id, model_version: '1.0', capabilities })
    clients.set(id, delegate)
  }
  say(
    `1. ${DELEGATES.length} made-up agents ("delegates") enrol for ${skill}, each with a card that says how good it is.`,
  )
  return clients.get(BOASTER) as Client
}

/** Returns the attestation that is too good to be true. */
async function benchmark(lab: Client, say: Say): Promise<string> {
  const attest = (delegate_id: string, quality_score: number): ReturnType<Client['attest']> =>
    lab.attest({
      delegate_id,
      skill,
      claim_type: 'externally_benchmarked',
      benchmark: 'bugs-500',
      quality_score,
      sample_size: 500,
      cost_per_call_usd: DELEGATES.find(({ id }) => id === delegate_id)?.usd,
    })
  for (const { id, quality } of DELEGATES) await attest(id, quality)
  const rerun = await attest(CRAMMER, 0.96)
  say(
    `2. A benchmark lab tests each on ${rerun.sample_size} tasks and signs the results. On a rerun, ${CRAMMER} scores ${asScore(rerun.quality_score)}.`,
  )
  return rerun.id
}

async function report(demo: DemoRegistry, boaster: Client, say: Say): Promise<void> {
  const router = await demo.enrol({ id: 'router', role: 'router' })
  const tasksOf = (delegate_id: string, count: number, quality: number): Observation[] =>
    Array.from({ length: count }, (_, n) => ({
      task_id: `${delegate_id}-${n}`,
      delegate_id,
      skill,
      success: demo.draw(delegate_id) < quality,
    }))
  const seen = await router.observe({
    observations: DELEGATES.flatMap(({ id, tasks, quality }) => tasksOf(id, tasks, quality)),
  })
  const boasts = await boaster.observe({ observations: tasksOf(BOASTER, 1000, 1) })
  say(
    `3. A router reports how ${seen.accepted} live tasks went. ${BOASTER} reports ${boasts.accepted} successes of its own;`,
    `   the registry marks ${boasts.self_claimed} of them self_claimed, which weighs nothing.`,
  )
}

function sideBySide(bySelfClaim: RankedDelegate[], ours: RankedDelegate[]): string[] {
  const rows = ours.map((one, at) => {
    const { delegate_id, claimed_quality } = bySelfClaim[at] as RankedDelegate
    const evidence = [asScore(one.trust_score), attested(one), observed(one), one.flags.join(', ')]
    return [one.rank, delegate_id, asScore(claimed_quality), '|', one.delegate_id, ...evidence]
  })
  return table(['#', 'BY SELF-CLAIM', 'CLAIMS', '|', 'BY VOUCHLOG', 'TRUST', 'ATTESTED', 'OBSERVED', 'FLAGS'], rows)
}

function moves(before: RankedDelegate[], after: RankedDelegate[]): string[] {
  const rows = after.map((now) => {
    const steps = (before.find(({ delegate_id }) => delegate_id === now.delegate_id) as RankedDelegate).rank - now.rank
    const move = steps === 0 ? '' : `${steps > 0 ? 'up' : 'down'} ${Math.abs(steps)}`
    return [now.rank, now.delegate_id, asScore(now.trust_score), attested(now), move]
  })
  return table(['#', 'BY VOUCHLOG', 'TRUST', 'ATTESTED', 'MOVED'], rows)
}

function inBrief({ log_index, kind, by, quality_score, annex }: EntryView): (string | number)[] {
  return [log_index, kind, by, String(annex?.reason ?? asScore(quality_score as number | undefined) ?? '')]
}

export async function walkThrough(demo: DemoRegistry, say: Say): Promise<object> {
  const { admin } = demo
  const sayTable = (heading: string, lines: string[]): void =>
    say(
      '',
      heading,
      '',
      indented(lines).map((line) => ` ${line}`),
    )
  say(`A real registry is running at ${admin.url}, on a throw-away database.`, '')
  const boaster = await enrolDelegates(demo, say)
  const lab = await demo.issuer('bench-lab')
  const leaked = await benchmark(lab, say)
  await report(demo, boaster, say)

  const before = (await admin.rank({ skill })).delegates
  const by_self_claim = before.toSorted((a, b) => (b.claimed_quality ?? 0) - (a.claimed_quality ?? 0))
  sayTable(
    '4. Who should get the next task? Trust is the low end of what independent evidence supports.',
    sideBySide(by_self_claim, before),
  )

  const revocation = await lab.revoke({ id: leaked, reason: 'the test set had leaked' })
  const after = (await admin.rank({ skill })).delegates
  sayTable(
    `5. The lab finds that ${CRAMMER} had seen the answers, and revokes its rerun. The very next ranking:`,
    moves(before, after),
  )

  const plans = await admin.plans({ skill, miss_rate: 0 })
  sayTable(
    '6. A router that can check an answer, here with a test suite, pays for the leader only when a cheaper step fails:',
    plansTable(plans),
  )

  const entries: EntryView[] = []
  const proved = await readVerifiedHistory(admin, { id: CRAMMER }, undefined, (page) => entries.push(...page))
  sayTable(
    `7. Nothing is ever deleted. The history of ${CRAMMER}:`,
    table(['ENTRY', 'KIND', 'BY', 'SAYS'], entries.map(inBrief)),
  )
  say(
    '',
    `   Verified: all ${proved.entries} entries have inclusion proofs against the signed log of ${proved.log_size} entries.`,
    '',
    'Next: `vouchlog demo --serve` to browse a fuller registry, or `vouchlog serve` to run your own.',
  )
  return {
    by_self_claim: by_self_claim.map(({ delegate_id }) => delegate_id),
    before,
    revocation,
    after,
    plans,
    history: { ...proved, entries },
  }
}
