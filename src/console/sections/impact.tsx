// What an entry that withdrew evidence did to ranks and decisions.
import type { VNode } from 'preact'
import { placeInWords } from '../../protocol/text/previews.ts'
import { to, useQuery } from '../addresses.ts'
import { dateTime, score } from '../format.ts'
import { useReply } from '../load.ts'
import { Card } from '../parts/layout.tsx'
import { delegateCell, EntryLink } from '../parts/links.tsx'
import { LongTable } from '../parts/long-table.tsx'
import { Loaded, Notes } from '../parts/states.tsx'
import { CursorPager, Table } from '../parts/table.tsx'

export function Impact({ index }: { index: number }): VNode {
  const { cursor } = useQuery().query
  const load = useReply('impact', { index, cursor, limit: 20 })
  return (
    <Card title="Impact" about="What this entry undid, and the decisions that had relied on it.">
      <Loaded load={load}>
        {({ summary, attestations, ranks, decisions, notes, next_cursor }) => (
          <>
            <p class="lede">{summary.join(' ')}</p>
            <Notes notes={notes} />
            {attestations.length > 0 && <h3>Attestations undone</h3>}
            <LongTable
              param="undone"
              name="Attestations undone"
              rows={attestations}
              columns={[
                ['About', ({ id, delegate_id }) => <a href={to.attestation(id)}>{delegate_id}</a>, 'lead'],
                ['Skill', ({ skill }) => skill],
                ['Score', ({ quality_score }) => score(quality_score), 'number'],
                attestations.some(({ counted }) => !counted) && [
                  'Was counting',
                  ({ counted }) => (counted ? 'Yes' : 'No'),
                  'tight',
                ],
                ['Entry', ({ log_index }) => <EntryLink index={log_index} />, 'tight'],
              ]}
            />
            {ranks.length > 0 && <h3>Ranks and scores that changed</h3>}
            <LongTable
              param="moved"
              name="Ranks that changed"
              rows={ranks}
              columns={[
                ['Delegate', delegateCell, 'lead'],
                ['Skill', ({ skill }) => skill],
                ['Before', ({ before }) => placeInWords(before), 'tight'],
                ['After', ({ after }) => placeInWords(after), 'tight'],
              ]}
            />
            {decisions.length > 0 && <h3>Decisions that relied on it</h3>}
            <Table
              name="Decisions that relied on it"
              rows={decisions}
              empty={cursor || next_cursor ? undefined : <p class="about">No decision was found that relied on it.</p>}
              columns={[
                ['Decision', ({ id }) => <a href={to.decision(id)}>{id}</a>, 'lead'],
                ['Chose', delegateCell],
                ['When', ({ at }) => dateTime(at), 'tight muted'],
              ]}
            />
            <CursorPager next={next_cursor} />
          </>
        )}
      </Loaded>
    </Card>
  )
}
