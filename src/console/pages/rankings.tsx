import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import type { Input } from '../../protocol/routes/index.ts'
import { scaleInWords } from '../../protocol/text/meanings.ts'
import { plural } from '../../protocol/text/words.ts'
import { useQuery } from '../addresses.ts'
import { count, dateTime } from '../format.ts'
import { useReply } from '../load.ts'
import { IntervalLegend } from '../parts/interval.tsx'
import { Nav, type NavLink, Page } from '../parts/layout.tsx'
import { Empty, Loaded, Notes } from '../parts/states.tsx'
import { PageLink } from '../parts/table.tsx'
import { CostPlot } from '../sections/cost-plot.tsx'
import { filtersOf, RankingFilters } from '../sections/ranking-filters.tsx'
import { RankingTable } from '../sections/ranking-table.tsx'
import { Welcome } from '../sections/welcome.tsx'

const PAGE = 25
const REFRESH_MS = 15_000

function useRefresh(reload: () => void): void {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || reload(), REFRESH_MS)
    return () => clearInterval(timer)
  }, [])
}

function Leaderboard({ filters }: { filters: Input<'leaderboard'> }): VNode {
  const page = Number(useQuery().query.page ?? 1)
  const offset = (page - 1) * PAGE
  const load = useReply('leaderboard', { ...filters, offset, limit: PAGE })
  useRefresh(load.reload)
  const turn = (by: number, text: string): VNode => <PageLink text={text} changes={{ page: String(page + by) }} />
  return (
    <Loaded load={load}>
      {({ delegates, matches, scale, notes, as_of, log_size }) => (
        <>
          <Notes notes={notes} />
          {delegates.length > 0 ? (
            <RankingTable skill={filters.skill} rows={delegates} />
          ) : (
            <Empty title="No delegate matches">Try fewer filters, or another search.</Empty>
          )}
          <div class="pager">
            <p class="about">
              {matches > PAGE &&
                delegates.length > 0 &&
                `${count(offset + 1)} to ${count(offset + delegates.length)} of `}
              {plural(matches, 'delegate')}, as of {dateTime(as_of)} and entry {count(log_size - 1)}.{' '}
              {scale && scaleInWords(scale)}
            </p>
            {page > 1 && turn(-1, 'Previous')}
            {offset + PAGE < matches && turn(1, 'Next')}
          </div>
        </>
      )}
    </Loaded>
  )
}

export function RankingsPage(): VNode {
  const { query, changed } = useQuery()
  const load = useReply('listSkills', { limit: 1000 })
  useRefresh(load.reload)
  const isPlot = query.view === 'cost'
  return (
    <Loaded load={load}>
      {({ skills }) => {
        const [largest] = skills.toSorted((a, b) => b.delegates - a.delegates)
        if (!largest) return <Welcome />
        const skill = query.skill || largest.skill
        const filters = filtersOf(skill, query)
        const views: NavLink[] = [
          ['Ranking', changed({ skill, view: undefined }), !isPlot],
          ['Quality against cost', changed({ skill, view: 'cost' }), isPlot],
        ]
        return (
          <Page
            kind="Rankings"
            title={skill}
            about="Ranked by independent evidence. What a delegate says of itself weighs nothing."
          >
            <RankingFilters skill={skill} skills={skills} />
            <section class="card">
              <div class="heading">
                <Nav tabs name="Views" links={views} />
                {!isPlot && <IntervalLegend />}
              </div>
              {isPlot ? <CostPlot filters={filters} /> : <Leaderboard filters={filters} />}
            </section>
          </Page>
        )
      }}
    </Loaded>
  )
}
