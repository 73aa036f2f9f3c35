import type { VNode } from 'preact'
import { plural } from '../../protocol/text/words.ts'
import { dateTime, label, score } from '../format.ts'
import { useReply } from '../load.ts'
import { Chart } from '../parts/chart.tsx'
import { Disclosure } from '../parts/code.tsx'
import { Card } from '../parts/layout.tsx'
import { Legend } from '../parts/legend.tsx'
import { EntryLink } from '../parts/links.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'

export function TrustOverTime({ id, skill }: { id: string; skill: string }): VNode {
  const load = useReply('trustHistory', { id, skill })
  return (
    <Card title="Trust over time" about="As the registry ranked it at a sample of moments. Times are UTC.">
      <Loaded load={load}>
        {(history) => {
          const { points, events } = history
          if (points.every(({ quality }) => !quality)) return <Empty title="No independent evidence so far" />
          const happened = new Map(
            events.map(({ log_index, kind, detail }) => [log_index + 1, `${label(kind)}: ${detail}`]),
          )
          return (
            <>
              <Chart
                name={`Trust at ${plural(points.length, 'moment')}; the figures follow`}
                data={history}
                draw={({ trustChart }, width) => trustChart(history, width)}
              />
              <Legend
                of={{
                  Trust: 'line',
                  '90% interval': 'band',
                  Attestation: 'event',
                  'New version': 'event info',
                  Revocation: 'event bad',
                  'Change of status': 'event warn',
                }}
              />
              <Disclosure title="Show as a table">
                <Table
                  name="Trust over time"
                  rows={points}
                  columns={[
                    ['When', ({ at }) => dateTime(at), 'lead'],
                    ['After entry', ({ log_size }) => <EntryLink index={log_size - 1} may={happened.has(log_size)} />],
                    ['Event', ({ log_size }) => happened.get(log_size)],
                    ['Trust', ({ quality }) => score(quality?.low), 'number'],
                    ['Quality', ({ quality }) => score(quality?.estimate), 'number'],
                  ]}
                />
              </Disclosure>
            </>
          )
        }}
      </Loaded>
    </Card>
  )
}
