import type { InputHTMLAttributes, VNode } from 'preact'
import { useEffect, useId, useRef, useState } from 'preact/hooks'
import { type Query, useQuery } from '../addresses.ts'
import { label } from '../format.ts'

export type Option = [value: string, text: string]

export interface FieldSpec {
  name: string
  title: string
  hint?: string
  options?: Option[]
  /** Makes it a text area of this height. */
  rows?: number
  input?: Pick<InputHTMLAttributes, 'required' | 'placeholder' | 'min' | 'max' | 'step'> & {
    type?: 'number' | 'date' | 'search' | 'password'
  }
}

export const REQUIRED = { required: true }
export const AMOUNT = { type: 'number', min: 0, step: 'any' } as const
export const SCORE = { ...AMOUNT, max: 1 }

export const optionsOf = (names: readonly string[], any?: string): Option[] => [
  ...(any ? [['', any] as Option] : []),
  ...names.map((name): Option => [name, label(name)]),
]

export function Field(props: FieldSpec & { value: string; onInput: (value: string) => void }): VNode {
  const { name, title, hint, options, rows, input, value, onInput } = props
  const id = useId()
  const Text = rows ? 'textarea' : 'input'
  const common = {
    id,
    name,
    value,
    'aria-describedby': hint && `${id}-hint`,
    onInput: (event: Event) => onInput((event.currentTarget as HTMLInputElement).value),
  }
  return (
    <div class={`field field-${name}`}>
      <label for={id}>{title}</label>
      {options ? (
        <select {...common}>
          {options.map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <Text
          {...common}
          {...(input as object)}
          rows={rows}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
        />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  )
}

/** The changes to a query that return every list to its first page. */
export const FIRST_PAGE: Query = { cursor: undefined, issued: undefined, excluded: undefined, page: undefined }

export const TYPING_PAUSE_MS = 250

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

export function onSubmit(work: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault()
    work()
  }
}
