import type { VNode } from 'preact'
import type { Input } from '../../protocol/routes/index.ts'
import { plural } from '../../protocol/text/words.ts'
import { type TimelineRow, timelineOf } from '../../read-models/trust-timeline.ts'
import { EVENT_TONES } from '../charts/events.ts'
import { dateTime, score } from '../format.ts'
import { useReply } from '../load.ts'
import { Chart } from '../parts/chart.tsx'
import { Card, Disclosure } from '../parts/layout.tsx'
import { Legend } from '../parts/legend.tsx'
import { EntryLink } from '../parts/links.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'

const happened = ({ events }: TimelineRow): VNode[] =>
  events.map(({ log_index, is_readable, summary }) => (
    <div key={log_index}>
      {summary} (<EntryLink index={log_index} may={is_readable} />)
    </div>
  ))

export function TrustOverTime(subject: Input<'trustHistory'>): VNode {
  const load = useReply('trustHistory', subject)
  return (
    <Card
      title="Trust over time"
      about="As the registry ranked it at a sample of moments. Between events, it moves with new reports, with the scale, and as evidence fades with age. Times are UTC."
    >
      <Loaded load={load}>
        {(history) => {
          const { points, events } = history
          if (points.every(({ quality }) => !quality)) return <Empty title="No trust score at any of these moments" />
          const marks = events.map(({ kind }) => EVENT_TONES[kind]).map(([name, tone]) => [name, `event ${tone}`])
          const rows = timelineOf(history)
          const unsampled = rows.flatMap((row) => (row.isSampled ? [] : row.events)).length
          return (
            <>
              <Chart
                name={`Trust at ${plural(points.length, 'moment')}; the figures follow`}
                data={history}
                draw={({ trustChart }, width) => trustChart(history, width)}
              />
              <Legend of={{ Trust: 'line', '90% interval': 'band', ...Object.fromEntries(marks) }} />
              {unsampled > 0 && (
                <p class="about">
                  The score was not sampled at {plural(unsampled, 'event')}, so the line breaks from there to the next
                  sample. To see the score on any day, choose that date above.
                </p>
              )}
              <Disclosure title="Show as a table">
                <Table
                  name="Trust over time"
                  rows={rows}
                  columns={[
                    ['When', ({ at }) => dateTime(at), 'lead'],
                    ['Event', happened],
                    ['Trust', ({ quality, isSampled }) => (isSampled ? score(quality?.low) : 'Not sampled'), 'number'],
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
