import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { PartyStatus } from '../../protocol/stored/entries.ts'
import { ROLES, type Role } from '../../protocol/values.ts'
import { to, useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { label } from '../format.ts'
import { useLoad } from '../load.ts'
import { Filter, optionsOf, SearchFilter } from '../parts/fields.tsx'
import { Term } from '../parts/pills.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { type Column, CursorPager, Table } from '../parts/table.tsx'

const link = ({ id, role }: Principal): VNode => <a href={role === 'delegate' ? to.delegate(id) : to.party(id)}>{id}</a>

export function Directory({ more }: { more: Column<Principal> }): VNode {
  const { search, role, status, cursor } = useQuery().query
  const load = useLoad(
    () => api.listPrincipals({ search, role: role as Role, status: status as PartyStatus, cursor, limit: 25 }),
    [search, role, status, cursor],
  )
  return (
    <section class="card">
      <div class="filters">
        <SearchFilter placeholder="Part of an id" />
        <Filter name="role" title="Role" options={optionsOf(ROLES, 'Any role')} />
        <Filter name="status" title="Status" options={optionsOf(PartyStatus.options, 'Any status')} />
      </div>
      <Loaded load={load}>
        {({ principals, next_cursor }) => (
          <>
            {principals.length === 0 ? (
              <Empty title="No party matches" />
            ) : (
              <Table
                name="Parties"
                rows={principals}
                columns={[
                  ['Party', link, 'lead'],
                  ['Role', (party) => label(party.role), 'tight'],
                  ['Status', (party) => <Term of={party.status} />, 'tight'],
                  ['Owner', ({ id, owner }) => (owner === id ? 'Itself' : owner), 'name muted'],
                  more,
                ]}
              />
            )}
            <CursorPager next={next_cursor} />
          </>
        )}
      </Loaded>
    </section>
  )
}
