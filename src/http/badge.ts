// A delegate's trust score as an image for its README.
import type { Context } from 'hono'
import { z } from 'zod'
import { parse } from '../protocol/parse.ts'
import { Id } from '../protocol/values.ts'
import { VISITOR, visibleDelegate } from '../registry/access/access.ts'
import { withRankings } from '../registry/past/as-of.ts'
import type { Registry } from '../registry/registry.ts'
import { requireSkill } from '../state/parties/skills.ts'
import { PAGE_HEADERS } from './console-files.ts'

const BadgeQuery = z.strictObject({ delegate: Id, skill: Id })

export async function sendBadge(c: Context, registry: Registry): Promise<Response> {
  const { state } = registry
  const { makeBadge } = await import('badge-maker')
  const { delegate, skill } = parse(BadgeQuery, c.req.query(), 'the request')
  const { status } = visibleDelegate(state, VISITOR, delegate)
  requireSkill(state, skill)
  const placing = await withRankings(registry, skill, VISITOR, {}, (ranked, { time }) =>
    ranked.placing(skill, delegate, { time, asker: VISITOR }),
  )
  const flags = placing?.flags.map((flag) => flag.replace('_', ' ')) ?? []
  const score = placing?.trust_score?.toFixed(2)
  const unscored = status !== 'active' ? status : placing ? 'no evidence' : 'not ranked'
  const badge = makeBadge({
    label: `${skill} trust`,
    message: [score ?? unscored, ...flags].join(', '),
    color: score === undefined ? '#6b7280' : flags.length > 0 ? '#b45309' : '#0f766e',
  })
  return c.body(badge, 200, { ...PAGE_HEADERS, 'content-type': 'image/svg+xml; charset=utf-8' })
}
