// What is known of a source of evidence.
import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { count, dateTime, score, share, signed } from '../format.ts'
import { useReply } from '../load.ts'
import { Card, Facts } from '../parts/layout.tsx'
import { delegateCell } from '../parts/links.tsx'
import { NamePill } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'

type Key = NonNullable<Principal['keys']>[number]

function endOf({ compromised_since, retired_at }: Key): string {
  if (compromised_since) return `Void from ${dateTime(compromised_since)}`
  return retired_at ? dateTime(retired_at) : ''
}

export const Keys = ({ of }: { of: Key[] }): VNode => (
  <Card title="Signing keys">
    <Table
      name="Signing keys"
      rows={of.toReversed()}
      columns={[
        ['Key', ({ did }) => <code>{did}</code>, 'lead'],
        ['Status', ({ status }) => <NamePill of={status} />, 'tight'],
        ['Held by', ({ hosted }) => (hosted ? 'The registry' : 'The issuer'), 'tight'],
        ['Retired', endOf, 'tight muted'],
      ]}
    />
  </Card>
)

export function TrackRecord({ id }: { id: string }): VNode {
  const load = useReply('trackRecord', { id })
  return (
    <Card title="Track record" about="How its scores compare with other owners' on the same delegates.">
      <Loaded load={load}>
        {(record) => (
          <>
            <Facts
              figures
              of={{
                Measured: count(record.measured),
                'Also measured by others': count(record.compared),
                Agreement: share(record.agreement),
                Bias: signed(record.bias),
                'Mean difference': score(record.mean_absolute_error),
              }}
            />
            <Table
              name="Widest disagreements"
              rows={record.disagreements}
              columns={[
                ['Widest disagreements', delegateCell, 'lead'],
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
