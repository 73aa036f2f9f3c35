// Choosing two delegates or versions to compare. The address holds the choice.
import type { VNode } from 'preact'
import { useId, useLayoutEffect, useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import type { Input } from '../../protocol/routes/index.ts'
import type { MeasuredVersion } from '../../protocol/routes/ranking-views.ts'
import { useQuery } from '../addresses.ts'
import { useReply } from '../load.ts'
import { Field, type Option, onSubmit, SCORE } from '../parts/fields.tsx'
import { Empty, Loaded, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { useViewer } from '../viewer.ts'
import { Comparison } from './comparison.tsx'

const SUGGESTED = 50
const TASKS_LISTED = 1000

const nameOf = ({ delegate_id, model_version, status }: MeasuredVersion): string =>
  status === 'live' ? delegate_id : `${delegate_id}@${model_version}`

type SideProps = { skill: string; name: string; title: string; value: string; onInput: (value: string) => void }

function Side({ skill, ...field }: SideProps): VNode {
  const input = { list: useId(), required: true, placeholder: 'delegate or delegate@version' }
  const { data } = useReply('listVersions', { skill, search: field.value.trim() || undefined, limit: SUGGESTED })
  return (
    <>
      <Field {...field} input={input} />
      <datalist id={input.list}>
        {data?.versions.map(nameOf).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  )
}

function Choice({ skill }: { skill: string }): VNode {
  const { route } = useLocation()
  const { query, changed } = useQuery()
  const chosen = { old: query.old ?? '', new: query.new ?? '', margin: query.margin ?? '', on: query.on ?? '' }
  const [typed, setTyped] = useState(chosen)
  useLayoutEffect(() => setTyped(chosen), Object.values(chosen))
  const { data } = useReply('filterValues', { skill })
  const benchmarks = [...new Set(['', ...(data?.benchmarks ?? []), typed.on])].map(
    (name): Option => [name, name || 'Any'],
  )
  const field = (name: keyof typeof typed): Omit<SideProps, 'skill' | 'title'> => ({
    name,
    value: typed[name],
    onInput: (value) => setTyped((last) => ({ ...last, [name]: value })),
  })
  const compare = (): void => route(changed({ ...typed, old: typed.old.trim(), new: typed.new.trim() }))
  return (
    <form class="filters sides" onSubmit={onSubmit(compare)}>
      <Side skill={skill} title="Old" {...field('old')} />
      <Side skill={skill} title="New" {...field('new')} />
      {(benchmarks.length > 2 || query.on) && <Field title="Benchmark" options={benchmarks} {...field('on')} />}
      <Field title="Fall to tolerate" input={{ ...SCORE, placeholder: '0.02' }} {...field('margin')} />
      <button type="submit" class="primary">
        Compare
      </button>
    </form>
  )
}

/** Each other version beside its delegate's live one, the older of the two as the old side. */
function OtherVersions({ skill, of }: { skill: string; of?: string }): VNode {
  const { changed } = useQuery()
  const load = useReply('listVersions', { skill, search: of && `${of}@`, limit: SUGGESTED })
  const link = (version: MeasuredVersion): VNode => {
    const [live, other] = [version.delegate_id, nameOf(version)]
    const sides = version.status === 'candidate' ? { old: live, new: other } : { old: other, new: live }
    return <a href={changed(sides)}>{other}</a>
  }
  return (
    <Loaded load={load}>
      {({ versions }) => {
        const live = new Set(versions.filter(({ status }) => status === 'live').map(nameOf))
        return (
          <Table
            name="Versions to compare with the live one"
            empty={
              <Empty title="Choose two delegates or versions">The verdict says whether the new one is worse.</Empty>
            }
            rows={versions.filter(
              ({ status, delegate_id: id }) => status !== 'live' && live.has(id) && id === (of ?? id),
            )}
            columns={[
              ['Or compare with its live version', link, 'lead'],
              ['Version', ({ status }) => (status === 'candidate' ? 'Never shipped' : 'Earlier'), 'tight muted'],
            ]}
          />
        )
      }}
    </Loaded>
  )
}

function Compared({ asked }: { asked: Input<'compare'> }): VNode {
  const load = useReply('compare', { ...asked, limit: TASKS_LISTED })
  return <Loaded load={load}>{(comparison) => <Comparison of={comparison} />}</Loaded>
}

export function Compare({ skill }: { skill: string }): VNode {
  const { old, new: made, margin, on, as_of } = useQuery().query
  if (!useViewer().party) return <Empty title="Sign in to compare delegates" />
  const asked = { skill, old, new: made, margin, benchmark: on }
  return (
    <>
      <Choice skill={skill} />
      {as_of && <Notes notes={["A comparison uses today's evidence, whatever the ranking's date."]} />}
      {old && made ? <Compared asked={asked as Input<'compare'>} /> : <OtherVersions skill={skill} of={old} />}
    </>
  )
}
