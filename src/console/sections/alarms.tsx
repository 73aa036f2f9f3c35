// Each router's own alarms. A flag needs several owners' alarms, or the viewer's own, so these can appear before it.
import { Fragment, type VNode } from 'preact'
import type { RankedDelegate } from '../../protocol/rankings.ts'
import type { Candidate } from '../../protocol/routes/audit.ts'
import { ALARMS } from '../../protocol/text/meanings.ts'
import { PartyLink } from '../parts/links.tsx'

export function Alarms({ of }: { of: (RankedDelegate | Candidate)[] }): VNode | null {
  const lines = of.flatMap(({ delegate_id, lineage: { alarms = [] } }) =>
    Object.entries(ALARMS).flatMap(([flag, trouble]) => {
      const routers = alarms.filter((alarm) => alarm.flag === flag)
      if (routers.length === 0) return []
      return (
        <p key={`${delegate_id} ${flag}`}>
          Alarm on {delegate_id}: {trouble}, in the results of{' '}
          {routers.map(({ source }, place) => (
            <Fragment key={source}>
              {place > 0 && ', '}
              <PartyLink id={source} />
            </Fragment>
          ))}
          .
        </p>
      )
    }),
  )
  if (lines.length === 0) return null
  return (
    <div class="notice">
      <div>{lines}</div>
    </div>
  )
}
