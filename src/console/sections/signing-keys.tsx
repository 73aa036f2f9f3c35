import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { dateTime } from '../format.ts'
import { Card } from '../parts/layout.tsx'
import { NamePill } from '../parts/pills.tsx'
import { Table } from '../parts/table.tsx'

type Key = NonNullable<Principal['keys']>[number]

function endOf({ compromised_since, retired_at }: Key): string {
  if (compromised_since) return `Void from ${dateTime(compromised_since)}`
  return retired_at ? dateTime(retired_at) : ''
}

export const SigningKeys = ({ of }: { of: Key[] }): VNode => (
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
