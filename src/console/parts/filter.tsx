import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { FIRST_PAGE, useQuery } from '../addresses.ts'
import { Field, type FieldSpec, TYPING_PAUSE_MS } from './fields.tsx'

/** A field whose value lives in the address. Changing it returns to the first page. */
export function Filter({ preset = '', ...spec }: FieldSpec & { preset?: string }): VNode {
  const address = useQuery()
  const latest = useRef(address)
  latest.current = address
  const [typed, setTyped] = useState<string>()
  useEffect(() => {
    if (typed === undefined) return
    const timer = setTimeout(
      () => {
        latest.current.change({ [spec.name]: typed, ...FIRST_PAGE })
        setTyped(undefined)
      },
      spec.options ? 0 : TYPING_PAUSE_MS,
    )
    return () => clearTimeout(timer)
  }, [typed])
  return <Field {...spec} value={typed ?? address.query[spec.name] ?? preset} onInput={setTyped} />
}

export const SearchFilter = ({ placeholder }: { placeholder: string }): VNode => (
  <Filter name="search" title="Search" input={{ type: 'search', placeholder }} />
)
