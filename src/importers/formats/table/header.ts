// A table's header, and which of its columns have been given a role.
import { quote } from '../../../protocol/errors.ts'
import { listed, refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'
import { ERROR, INDEX, isQualifier, OTHER_SCORE, plain, ROLES, type Role } from './names.ts'
import { isFigure } from './numbers.ts'

/** How many kinds of known column a row names. The header is the row with most. */
export function headerLikeness(cells: string[], settings: Settings): number {
  const names = new Set(cells.map(plain))
  const { agentColumn, taskColumn, scoreColumn, countColumn, metric } = settings
  const given = [agentColumn, taskColumn, scoreColumn, countColumn, metric].filter(
    (name) => name && names.has(plain(name)),
  )
  const known = [...ROLES].filter(([role, usual]) => role !== 'status' && usual.some((name) => names.has(name)))
  return 2 * given.length + known.length + Number([...names].some((name) => OTHER_SCORE.test(name)))
}

export class Header {
  readonly names: string[]
  readonly #plain: string[]
  readonly #taken = new Set<number>()
  readonly #repeated = new Set<string>()

  constructor(names: string[]) {
    this.names = names
    this.#plain = names.map(plain)
    const seen = new Set<string>()
    for (const name of names) (seen.has(name) ? this.#repeated : seen).add(name)
  }

  find(name: string): number | undefined {
    const exact = this.names.indexOf(name)
    const at = exact >= 0 ? exact : this.#plain.indexOf(plain(name))
    return at < 0 ? undefined : at
  }

  /** The column of that name, or else those of a comma-separated list. */
  findAll(names: string): (number | undefined)[] {
    const whole = this.names.includes(names) || !names.includes(',')
    return whole ? [this.find(names)] : names.split(',').map((name) => this.find(name.trim()))
  }

  has(...roles: Role[]): boolean {
    return roles.some((role) => ROLES.get(role)?.some((name) => this.#plain.includes(name)))
  }

  isA(role: Role, at: number): boolean {
    return ROLES.get(role)?.includes(this.#plain[at] as string) === true
  }

  /** The columns that have no role yet. */
  free(): number[] {
    return [...this.names.keys()].filter((at) => !this.#taken.has(at))
  }

  #matching(pattern: RegExp): number[] {
    return this.free().filter((at) => pattern.test(this.#plain[at] as string))
  }

  /** The column in which pandas writes the names of its rows. Numbers there only count the rows. */
  index(preview: string[][]): number | undefined {
    return this.#matching(INDEX).find(
      (at) =>
        (this.#plain[at] || !this.names[at]) && preview.some((cells) => cells[at]?.trim() && !isFigure(cells[at])),
    )
  }

  /** The columns that may say why a row has no score. */
  errors(): number[] {
    return this.#matching(ERROR)
  }

  statuses(): number[] {
    return this.free().filter((at) => this.isA('status', at))
  }

  qualifiers(): number[] {
    return this.free().filter((at) => isQualifier(this.names[at] as string))
  }

  take(at: number | undefined): number | undefined {
    if (at === undefined) return undefined
    const name = this.names[at] as string
    if (name && this.#repeated.has(name)) refuse(`two columns are named ${quote(name)}: rename one`)
    this.#taken.add(at)
    return at
  }

  given(settings: Settings, option: keyof Settings & `${string}Column`): number | undefined {
    const name = settings[option]
    if (name === undefined) return undefined
    return this.take(this.find(name) ?? refuse(`${flag(option)} ${quote(name)} is not among ${this}`))
  }

  usual(role: Role): number | undefined {
    const found = ROLES.get(role)?.map((name) => this.#plain.indexOf(name))
    const at = this.take(found?.find((at) => at >= 0 && !this.#taken.has(at)))
    const name = this.names[at ?? -1]
    // In JSON, rows that spell a name in another case would otherwise lose that value.
    const twin = this.names.find((other) => other !== name && other.toLowerCase() === name?.toLowerCase())
    return twin === undefined ? at : refuse(`two columns are named ${listed([name as string, twin])}: rename one`)
  }

  toString(): string {
    return `the columns ${listed(this.names.filter(Boolean), 16)}`
  }
}
