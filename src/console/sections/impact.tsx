// What an entry that withdrew evidence did to ranks and decisions.
import type { VNode } from 'preact'
import type { Impact as Report } from '../../protocol/routes/audit.ts'
import { to, useQuery } from '../addresses.ts'
import { count, dateTime, score, UNKNOWN } from '../format.ts'
import { useReply } from '../load.ts'
import { Card, Facts } from '../parts/layout.tsx'
import { delegateCell } from '../parts/links.tsx'
import { Loaded, Notes } from '../parts/states.tsx'
import { CursorPager, Table } from '../parts/table.tsx'

const position = (at: Report['ranks'][number]['before']): string =>
  at ? `#${at.rank}, trust ${score(at.trust_score)}` : UNKNOWN

export function Impact({ index }: { index: number }): VNode {
  const { cursor } = useQuery().query
  const load = useReply('impact', { index, cursor, limit: 20 })
  return (
    <Card title="Impact" about="What this entry undid, and the decisions that had relied on it.">
      <Loaded load={load}>
        {({ attestations_voided, observations_voided, ranks, decisions, notes, next_cursor }) => (
          <>
            <Facts
              figures
              of={{
                'Attestations undone': count(attestations_voided),
                'Observations undone': count(observations_voided),
              }}
            />
            <Table
              name="Ranks that changed"
              rows={ranks}
              columns={[
                ['Delegate', delegateCell, 'lead'],
                ['Skill', ({ skill }) => skill],
                ['Before', ({ before }) => position(before), 'tight'],
                ['After', ({ after }) => position(after), 'tight'],
              ]}
            />
            <Table
              name="Decisions that relied on it"
              rows={decisions}
              columns={[
                ['Decision', ({ id }) => <a href={to.decision(id)}>{id}</a>, 'lead'],
                ['Chose', delegateCell],
                ['When', ({ at }) => dateTime(at), 'tight muted'],
              ]}
            />
            <Notes notes={notes} />
            <CursorPager next={next_cursor} />
          </>
        )}
      </Loaded>
    </Card>
  )
}
