// The parties that the viewer may see, with filters.
import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { PartyStatus } from '../../protocol/stored/entries.ts'
import { ROLES, type Role } from '../../protocol/values.ts'
import { to, useQuery } from '../addresses.ts'
import { label } from '../format.ts'
import { useReply } from '../load.ts'
import { optionsOf } from '../parts/fields.tsx'
import { Filter, SearchFilter } from '../parts/filter.tsx'
import { Empty } from '../parts/states.tsx'
import { type Column, PagedTable } from '../parts/table.tsx'
import { ownerOf, PartyStatusPills } from './party-summary.tsx'

const link = ({ id, role }: Principal): VNode => <a href={role === 'delegate' ? to.delegate(id) : to.party(id)}>{id}</a>

export function Directory({ more }: { more: Column<Principal> }): VNode {
  const { search, role, status, cursor } = useQuery().query
  const filters = { search, role: role as Role, status: status as PartyStatus }
  const load = useReply('listPrincipals', { ...filters, cursor, limit: 25 })
  return (
    <section class="card">
      <div class="filters">
        <SearchFilter placeholder="Part of an id" />
        <Filter name="role" title="Role" options={optionsOf(ROLES, 'Any role')} />
        <Filter name="status" title="Status" options={optionsOf(PartyStatus.options, 'Any but removed')} />
      </div>
      <PagedTable
        load={load}
        name="Parties"
        rowsOf={(page) => page.principals}
        empty={<Empty title="No party matches" />}
        columns={[
          ['Party', link, 'lead'],
          ['Role', (party) => label(party.role), 'tight'],
          ['Status', (party) => <PartyStatusPills of={party} />, 'tight'],
          ['Owner', ownerOf, 'name muted'],
          more,
        ]}
      />
    </section>
  )
}
