// A delegate's evidence that does not count, and why.
import type { VNode } from 'preact'
import type { Reply } from '../../protocol/routes/index.ts'
import type { Exclusion } from '../../protocol/routes/ranking-views.ts'
import { EXCLUSION_REASONS } from '../../protocol/text/meanings.ts'
import { to } from '../addresses.ts'
import { count, dateTime, label, score } from '../format.ts'
import { Card } from '../parts/layout.tsx'
import { EntryLink, PartyLink } from '../parts/links.tsx'
import { NamePill } from '../parts/pills.tsx'
import { CursorPager, Table } from '../parts/table.tsx'

function origin({ details }: Exclusion): VNode | null {
  if (!details) return null
  const { source, attestation_id, benchmark } = details
  return (
    <>
      <PartyLink id={source} isIssuer={!!attestation_id} />
      <div class="muted">
        {attestation_id ? (
          <a href={to.attestation(attestation_id)}>{benchmark ?? 'Attestation'}</a>
        ) : (
          'Observations, up to this one'
        )}
      </div>
    </>
  )
}

export function Excluded({ of: { excluded, total, next_cursor } }: { of: Reply<'exclusions'> }): VNode | null {
  if (total === 0) return null
  const hasDetails = excluded.some(({ details }) => details)
  const about = excluded.length < total && `${excluded.length} of ${count(total)}, latest first.`
  return (
    <Card title="Evidence that does not count" about={about}>
      <Table
        name="Evidence that does not count"
        rows={excluded}
        columns={[
          ['Entry', ({ log_index, details }) => <EntryLink index={log_index} may={!!details} />, 'tight'],
          hasDetails && ['Source', origin],
          hasDetails && ['Says', ({ details }) => score(details?.score), 'number'],
          ['Status', ({ reason }) => <NamePill of={reason} />, 'tight'],
          ['Why', ({ reason }) => EXCLUSION_REASONS[reason] ?? label(reason), 'lead'],
          hasDetails && ['Logged', ({ details }) => details && dateTime(details.at), 'tight muted'],
        ]}
      />
      <CursorPager next={next_cursor} param="excluded" />
    </Card>
  )
}
