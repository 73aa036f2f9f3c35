// How an issuer's or a router's scores compare with other owners'.
import type { VNode } from 'preact'
import { score, share, signed } from '../format.ts'
import { useReply } from '../load.ts'
import { Card, Facts } from '../parts/layout.tsx'
import { delegateCell } from '../parts/links.tsx'
import { Pill } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'

export function TrackRecord({ id }: { id: string }): VNode {
  const load = useReply('trackRecord', { id })
  const finding = load.data?.same_work?.finding
  const standsOut = finding === 'higher' || finding === 'lower'
  return (
    <Card
      title="Track record"
      about="How its scores compare with other owners' on the same delegates."
      actions={standsOut && <Pill tone="warn">Stands out</Pill>}
    >
      <Loaded load={load}>
        {(record) => (
          <>
            <p class="lede">{record.summary.join(' ')}</p>
            <Facts
              figures
              of={{
                'Bias on the same work': signed(record.same_work?.bias),
                'Bias on all work': signed(record.raw_bias),
                'Bias, allowing for difficulty': signed(record.bias),
                'Agreement, allowing for difficulty': share(record.agreement),
                'Mean difference, allowing for difficulty': score(record.mean_absolute_error),
              }}
            />
            {record.disagreements.length > 0 && <h3>Widest disagreements</h3>}
            <Table
              name="Widest disagreements"
              rows={record.disagreements}
              columns={[
                ['Delegate', delegateCell, 'lead'],
                ['Skill', ({ skill }) => skill],
                ['It says', (row) => score(row.score), 'number'],
                ['Others say', ({ others }) => score(others), 'number'],
              ]}
            />
          </>
        )}
      </Loaded>
    </Card>
  )
}
