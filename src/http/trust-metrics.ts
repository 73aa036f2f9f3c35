// Trust, flags and expiry as metrics. Parties choose the labels, so the number of series is capped.
import { toInstant } from '../protocol/values.ts'
import { progressOf } from '../ranking/rule2/evidence/projection.ts'
import { feedOf } from '../registry/events/feed.ts'
import { BYSTANDER } from '../registry/events/leaders.ts'
import { withRankings } from '../registry/past/as-of.ts'
import type { Registry } from '../registry/registry.ts'
import { yieldToEventLoop } from '../registry/scheduling/slices.ts'
import { family, gauge } from './metrics.ts'

const MOST = { skills: 50, delegates: 20, alerts: 500 }
const ALERT_TYPES = ['delegate.degraded', 'delegate.unavailable', 'attestation.expiring']

/** Ids hold no control characters, so JSON's escapes are Prometheus's. */
function sample(labels: Record<string, string | undefined>, value: number): string {
  const pairs = Object.entries(labels).map(([name, text]) => `${name}=${JSON.stringify(text)}`)
  return `{${pairs.join()}} ${value}`
}

async function renderRankings(registry: Registry): Promise<string[]> {
  const { state } = registry
  const skills = state.skills.keys
    .map((skill) => ({ skill, evidence: progressOf(state, skill).reports + state.attestations(skill).size }))
    .filter(({ evidence }) => evidence > 0)
    .sort((a, b) => b.evidence - a.evidence)
  const scores: string[] = []
  const flags: string[] = []
  for (const { skill } of skills.slice(0, MOST.skills)) {
    const { delegates } = await withRankings(registry, skill, BYSTANDER, {}, (ranked, { time }) =>
      ranked.search({ skill }, { time, asker: BYSTANDER, offset: 0, limit: MOST.delegates }),
    )
    for (const { delegate_id: delegate, trust_score, flags: raised } of delegates) {
      if (trust_score !== null) scores.push(sample({ skill, delegate }, trust_score))
      for (const flag of raised) flags.push(sample({ skill, delegate, flag }, 1))
    }
    await yieldToEventLoop()
  }
  return [
    family('vouchlog_trust_score', 'gauge', `Trust scores of the first ${MOST.delegates} in a skill.`, scores),
    family('vouchlog_delegate_flag', 'gauge', 'The flags of those delegates.', flags),
    gauge('vouchlog_skills_omitted', 'Skills with evidence and no series.', Math.max(0, skills.length - MOST.skills)),
  ]
}

function renderAlerts(registry: Registry): string[] {
  const alerts = feedOf(registry).watchlist.alertsAt(registry.time)
  const counts = ALERT_TYPES.map((type) => sample({ type }, alerts.filter((alert) => alert.type === type).length))
  const conditions = alerts
    .filter(({ data }) => !data.valid_until)
    .slice(0, MOST.alerts)
    .map(({ type, data }) => sample({ skill: data.skill, delegate: data.delegate_id, type }, 1))
  const expiries = alerts
    .filter(({ data }) => data.valid_until)
    .slice(0, MOST.alerts)
    .map(({ data: { skill, delegate_id: delegate, issuer, attestation_id: attestation, valid_until } }) =>
      sample({ skill, delegate, issuer, attestation }, toInstant(valid_until as string) / 1000),
    )
  return [
    family('vouchlog_alerts', 'gauge', 'Alerts that are open.', counts),
    family('vouchlog_delegate_alert', 'gauge', 'Falls and outages that have not ended.', conditions),
    family('vouchlog_attestation_expiry_timestamp_seconds', 'gauge', 'Expiries within seven days.', expiries),
  ]
}

export const renderTrust = async (registry: Registry): Promise<string> =>
  [...(await renderRankings(registry)), ...renderAlerts(registry)].join('')
