import { quote } from '../../protocol/errors.ts'
import { listed, refuse } from '../errors.ts'
import { flag } from './flags.ts'

function matches(parts: string[], name: string): boolean {
  const [first = '', ...rest] = parts
  const last = rest.pop()
  if (last === undefined) return name === first
  let at = first.length
  for (const part of rest) {
    const found = name.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length
}

/** The names given to --tasks or --agents. One that matches nothing is refused, since it is probably mistyped. */
export class Selection {
  readonly #option: 'tasks' | 'agents'
  readonly #patterns: { text: string; parts: string[]; used: boolean }[] | undefined
  readonly #seen = new Set<string>()

  constructor(option: 'tasks' | 'agents', patterns: string[] | undefined) {
    this.#option = option
    this.#patterns = patterns?.map((text) => ({ text, parts: text.normalize().split('*'), used: false }))
  }

  /** Whether the thing that goes by these names is wanted. */
  has(...names: (string | undefined)[]): boolean {
    if (!this.#patterns) return true
    if (names[0] && this.#seen.size < 1000) this.#seen.add(names[0])
    const hits = this.#patterns.filter(({ parts }) => names.some((name) => name && matches(parts, name)))
    for (const hit of hits) hit.used = true
    return hits.length > 0
  }

  /** Whether it was asked for by its full name. */
  names(name: string): boolean {
    return this.#patterns?.some(({ text }) => text === name) === true && this.has(name)
  }

  check(): void {
    const unused = this.#patterns?.find(({ used }) => !used)
    if (!unused) return
    const found = this.#seen.size > 0 ? listed(this.#seen) : `no named ${this.#option}`
    refuse(`${flag(this.#option)} ${quote(unused.text)} matches nothing: the files have ${found}`)
  }
}
