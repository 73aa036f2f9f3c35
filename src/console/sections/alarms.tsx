// What single routers see. A flag takes several owners, or the viewer's own, so this can come before one.
import type { VNode } from 'preact'
import { ALARMS } from '../../protocol/meanings.ts'
import type { RankedDelegate } from '../../protocol/rankings.ts'
import type { Candidate } from '../../protocol/routes/audit.ts'
import { DelegateLink, PartyLink } from '../parts/links.tsx'

export function Alarms({ of, skill }: { of: (RankedDelegate | Candidate)[]; skill: string }): VNode {
  return (
    <>
      {of.flatMap(({ delegate_id, lineage: { alarms = [] } }) =>
        alarms.map(({ source, flag }) => (
          <p key={`${delegate_id}\n${source}\n${flag}`} class="notice">
            <span>
              The results that <PartyLink id={source} /> reports of <DelegateLink id={delegate_id} skill={skill} /> show{' '}
              {ALARMS[flag]}.
            </span>
          </p>
        )),
      )}
    </>
  )
}
