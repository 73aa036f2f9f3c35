import type { InputHTMLAttributes, VNode } from 'preact'
import { useId } from 'preact/hooks'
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

export const TYPING_PAUSE_MS = 250

export function onSubmit(work: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault()
    work()
  }
}
