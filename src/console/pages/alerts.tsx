import type { VNode } from 'preact'
import { EventType, type RegistryEvent } from '../../protocol/routes/events.ts'
import { eventInWords, NO_ALERTS, NO_EVENTS } from '../../protocol/text/events.ts'
import { to, useQuery } from '../addresses.ts'
import { count, dateTime, label } from '../format.ts'
import { useReply } from '../load.ts'
import { LATEST } from '../parts/feed.tsx'
import type { Option } from '../parts/fields.tsx'
import { Filter } from '../parts/filter.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { Pill, type Tone } from '../parts/pills.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { type Column, CursorPager, Table } from '../parts/table.tsx'
import { useRefresh } from '../refresh.ts'

const ALERTS_SHOWN = 100

const TONES: Record<EventType, Tone> = {
  'delegate.degraded': 'bad',
  'delegate.unavailable': 'bad',
  'delegate.recovered': 'good',
  'leader.changed': 'info',
  'attestation.expiring': 'warn',
  'attestation.revoked': 'bad',
  'key.compromised': 'bad',
  'reply.filed': 'info',
}

const nameOf = (type: EventType): string => label(type.replace('.', ' '))
const TYPES: Option[] = [['', 'Any type'], ...EventType.options.map((type): Option => [type, nameOf(type)])]

function addressOf({ attestation_id, delegate_id, skill, issuer = '' }: RegistryEvent['data']): string {
  if (attestation_id) return to.attestation(attestation_id)
  return delegate_id ? to.delegate(delegate_id, { skill }) : to.party(issuer)
}

function whatHappened(event: RegistryEvent): VNode {
  const { text, valid_until, since, ...named } = event.data
  const data = { ...named, valid_until: valid_until && dateTime(valid_until), since: since && dateTime(since) }
  return (
    <>
      <a href={addressOf(data)}>{eventInWords({ ...event, data })}</a>
      {text && <q>{text}</q>}
    </>
  )
}

const columns = (time: string): Column<RegistryEvent>[] => [
  ['Type', ({ type }) => <Pill tone={TONES[type]}>{nameOf(type)}</Pill>, 'type'],
  ['What happened', whatHappened, 'lead'],
  [time, ({ timestamp }) => dateTime(timestamp), 'tight muted'],
]

export function AlertsPage(): VNode {
  const { type, cursor } = useQuery().query
  const events = type ? [type as EventType] : undefined
  const open = useReply('listAlerts', { events, limit: ALERTS_SHOWN })
  const recent = useReply('listEvents', { events, cursor, order: 'newest', limit: LATEST.limit })
  useRefresh(open.reload)
  useRefresh(recent.reload)
  const filter = <Filter name="type" title="Type" options={TYPES} />
  return (
    <Page
      title="Alerts"
      about="Falls, outages, new leaders, and evidence that expires or is withdrawn."
      actions={filter}
    >
      <Card title="Needs attention now">
        <Loaded load={open}>
          {({ alerts, total }) => (
            <>
              <Table
                name="Open alerts"
                rows={alerts}
                columns={columns('Since')}
                empty={<Empty title={type ? 'No open alert is of this type.' : NO_ALERTS} />}
              />
              {total > alerts.length && (
                <p class="muted">
                  The first {alerts.length} of {count(total)}. <code>vouchlog alerts</code> has more filters.
                </p>
              )}
            </>
          )}
        </Loaded>
      </Card>
      <Card title="Recent events">
        <Loaded load={recent}>
          {({ events, has_more, next_cursor }) => (
            <>
              <Table
                name="Events, newest first"
                rows={events}
                columns={columns('When')}
                empty={<Empty title={NO_EVENTS}>{has_more && 'The next page searches further back.'}</Empty>}
              />
              <CursorPager next={has_more ? next_cursor : null} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  )
}
