import type { VNode } from 'preact'
import { useLayoutEffect } from 'preact/hooks'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import { scaleInWords } from '../../protocol/text/meanings.ts'
import { plural } from '../../protocol/text/words.ts'
import { to, useQuery } from '../addresses.ts'
import { count, moment, score } from '../format.ts'
import { useReply } from '../load.ts'
import { IntervalLegend } from '../parts/interval.tsx'
import { Nav, type NavLink, Page } from '../parts/layout.tsx'
import { Empty, FirstPage, Loaded, Notes } from '../parts/states.tsx'
import { PageLink } from '../parts/table.tsx'
import { useRefresh } from '../refresh.ts'
import { Compare } from '../sections/compare.tsx'
import { CostPlot } from '../sections/cost-plot.tsx'
import { Plans } from '../sections/plans.tsx'
import { filtersOf, RankingFilters, SkillFilter } from '../sections/ranking-filters.tsx'
import { RankingTable } from '../sections/ranking-table.tsx'
import { Welcome } from '../sections/welcome.tsx'
import { useViewer } from '../viewer.ts'

const PAGE = 25

function Leaderboard({ filters }: { filters: Input<'leaderboard'> }): VNode {
  const page = Number(useQuery().query.page ?? 1)
  const offset = (page - 1) * PAGE
  const load = useReply('leaderboard', { ...filters, offset, limit: PAGE })
  useRefresh(load.reload)
  const turn = (by: number, text: string): VNode => <PageLink text={text} changes={{ page: String(page + by) }} />
  return (
    <Loaded load={load}>
      {({ delegates, matches, good_enough, scale, notes, as_of, log_size }) => (
        <>
          <Notes notes={notes} />
          {(filters.strategy ?? 'quality') !== 'quality' && good_enough !== null && (
            <p>Good enough is a trust of {score(good_enough)} or more. Those that fall short come last, by trust.</p>
          )}
          <RankingTable skill={filters.skill} rows={delegates} />
          {matches === 0 && <Empty title="No delegate matches">Try fewer filters, or another search.</Empty>}
          {matches > 0 && delegates.length === 0 && (
            <Empty title="No such page">
              <FirstPage />
            </Empty>
          )}
          <div class="pager">
            <p class="about">
              {matches > PAGE &&
                delegates.length > 0 &&
                `${count(offset + 1)} to ${count(offset + delegates.length)} of `}
              {plural(matches, 'delegate')}, as of {moment({ as_of, log_size })}. {scale && scaleInWords(scale)}
            </p>
            {page > 1 && turn(-1, 'Previous')}
            {offset + PAGE < matches && turn(1, 'Next')}
          </div>
        </>
      )}
    </Loaded>
  )
}

function Costs({ filters }: { filters: Input<'costs'> }): VNode {
  const load = useReply('costs', filters)
  useRefresh(load.reload)
  return <Loaded load={load}>{(costs) => <CostPlot costs={costs} filters={filters} />}</Loaded>
}

function Rankings({ skills }: { skills: Reply<'listSkills'>['skills'] }): VNode {
  const { query, changed, change } = useQuery()
  const { party } = useViewer()
  const skill = query.skill || (skills.toSorted((a, b) => b.delegates - a.delegates)[0]?.skill as string)
  // The largest skill changes, so an address that is shared must name its own.
  useLayoutEffect(() => {
    if (!query.skill) change({ skill })
  }, [query])

  const filters = filtersOf(skill, query)
  const isCost = query.view === 'cost'
  const isCompare = query.view === 'compare'
  const isRanking = !isCost && !isCompare
  const views: NavLink[] = [
    ['Ranking', changed({ view: undefined }), isRanking],
    ['Cost and plans', changed({ view: 'cost' }), isCost],
    ['Compare', changed({ view: 'compare' }), isCompare],
  ]
  return (
    <Page
      kind="Rankings"
      title={skill}
      about="Ranked by independent evidence. What a delegate says of itself weighs nothing."
      actions={
        party?.role === 'admin' && (
          <a class="button" href={to.rankings({ view: 'start' })}>
            Add your own data
          </a>
        )
      }
    >
      {isCompare ? (
        <div class="filters">
          <SkillFilter skill={skill} skills={skills} />
        </div>
      ) : (
        <RankingFilters skill={skill} skills={skills} />
      )}
      <section class="card">
        <div class="heading">
          <Nav tabs name="Views" links={views} />
          {isRanking && <IntervalLegend />}
        </div>
        {isRanking && <Leaderboard filters={filters} />}
        {isCost && <Costs filters={filters} />}
        {isCompare && <Compare skill={skill} />}
      </section>
      {isCost && <Plans filters={filters} />}
    </Page>
  )
}

export function RankingsPage(): VNode {
  const { view } = useQuery().query
  const load = useReply('listSkills', { limit: 1000 })
  useRefresh(load.reload)
  return (
    <Loaded load={load}>
      {({ skills }) =>
        skills.length === 0 || view === 'start' ? (
          <Welcome isEmpty={skills.length === 0} />
        ) : (
          <Rankings skills={skills} />
        )
      }
    </Loaded>
  )
}
