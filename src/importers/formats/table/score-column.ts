// Which column holds the score, when no option says.
import { listed, refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import { isAccuracy, isKnownQuality, isSuspect, wordsOf } from '../../values/metric-names.ts'
import type { Header } from './header.ts'
import { OTHER_SCORE, PERCENT, plain } from './names.ts'
import { isFigure, readNumber } from './numbers.ts'
import { textAt } from './table.ts'

const SCORE_WORD = /^(?:score|acc|accuracy|correct|passed|resolved|solved|success|reward|rating)$/

/** Whether a column may be a score, though perhaps not one that is taken unasked. */
export function mayBeScore(name: string): boolean {
  if (!/\p{L}/u.test(name) || isSuspect(name) || /^(?:task|status|result|outcome|(?:max|min).?score)$/i.test(name))
    return false
  const words = wordsOf(name)
  return isKnownQuality(name) || (SCORE_WORD.test(words.at(-1) ?? '') && !/^(?:n|num)$/.test(words[0] ?? ''))
}

function refuseChoice(names: string[]): never {
  return refuse(`the score could be any of ${listed(names)}: choose one with ${flag('scoreColumn')}`)
}

/** Whether one column is the number of tasks passed, and another the same figure as a share of the count. */
function isShareOf(rows: string[][], share: number, passed: number, count: number): boolean {
  const figures = rows
    .map((cells) => [share, passed, count].map((at) => readNumber(textAt(cells, at).replace(/\s?%$/, ''), 'small')))
    .filter((row) => !row.some(Number.isNaN)) as [number, number, number][]
  // Most rows are enough, since a row of totals may add the shares up.
  const agrees = (top: number): boolean =>
    figures.filter(([value, some, all]) => Number.isInteger(some) && Math.abs(value / top - some / all) <= 0.005)
      .length *
      2 >
    figures.length
  return figures.some(([, some]) => some > 1) && (agrees(1) || agrees(100))
}

/** The one likely score, or the one among several that is named overall or that the others give way to. */
function likelyScore(header: Header, preview: string[][]): number | undefined {
  const nameOf = (at: number): string => header.names[at] as string
  const all = header.free().filter((at) => {
    const name = nameOf(at)
    const isOverall = /^(?:overall|average$)/.test(plain(name)) && isKnownQuality(name)
    return OTHER_SCORE.test(plain(name)) || isOverall || PERCENT.test(name)
  })
  const sound = all.filter((at) => !isSuspect(nameOf(at)))
  const overall = sound.filter((at) => plain(nameOf(at)).startsWith('overall'))
  const likely = [overall, sound, all].find(({ length }) => length > 0) ?? []
  if (likely.length < 2) return likely[0]
  const counts = [...header.names.keys()].filter((at) => header.isA('count', at))
  const shares = likely.filter(
    (passed) => !likely.some((at) => at !== passed && counts.some((count) => isShareOf(preview, at, passed, count))),
  )
  const known = shares.filter((at) => isKnownQuality(nameOf(at)))
  return known.length === 1 ? known[0] : refuseChoice(likely.map(nameOf))
}

export function findScore(header: Header, preview: string[][]): number | undefined {
  const likely = header.usual('score') ?? header.take(likelyScore(header, preview))
  if (likely !== undefined) return likely
  const outcome = header.usual('outcome')
  const nameOf = (at: number): string => header.names[at] as string
  const others = header
    .free()
    .filter((at) => mayBeScore(nameOf(at)) && preview.some((cells) => isFigure(textAt(cells, at))))
  // Beside a figure such as judge_score, a status of "success" may say only that the call returned.
  if (outcome !== undefined && others.length > 0 && header.isA('status', outcome))
    refuseChoice([outcome, ...others].map(nameOf))
  if (outcome !== undefined) return outcome
  return others.length === 1 ? header.take(others.find((at) => isAccuracy(nameOf(at)))) : undefined
}
