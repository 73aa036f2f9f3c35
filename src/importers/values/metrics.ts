// Which of a tool's figures is a quality from 0 to 1.
import { quote } from '../../protocol/errors.ts'
import { listed, refuse } from '../errors.ts'
import { flag } from '../options/flags.ts'
import type { Settings } from '../options/settings.ts'
import { isAccuracy, isKnownQuality, isOftenPercent, isSuspect } from './metric-names.ts'
import type { Figures, TaskScores } from './task-scores.ts'

export interface Metric {
  name: string
  /** Shorter names by which --metric finds it. */
  aliases: string[]
  value: unknown
  higherIsBetter?: boolean
  /** Whether it is known to be a quality, where more than its name tells. */
  known?: boolean
}

type Choice = Pick<Settings, 'metric' | 'scale'>

/**
 * Why a metric cannot be attested. Unless it is chosen, it must be known or declared to be higher-is-better.
 * Choosing it with --scale 1 overrides a suspect name, but nothing overrides `higherIsBetter`.
 */
export function whyNotAQuality(
  { name, higherIsBetter, known }: Pick<Metric, 'name' | 'higherIsBetter' | 'known'>,
  { metric, scale }: Choice = {},
): string | undefined {
  const objection = `${quote(name)} is not a 0-to-1 quality`
  if (higherIsBetter === false) return `${objection}: lower is better`
  const bare = name.split(',')[0] as string
  const chosen = metric !== undefined
  if ((isAccuracy(bare) && (chosen || (known ?? true))) || (chosen && scale === 1)) return undefined
  if (isSuspect(bare, higherIsBetter))
    return `${objection}, by its name (if it is one, choose it and pass ${flag('scale')} 1)`
  if (chosen || higherIsBetter || (known ?? isKnownQuality(bare))) return undefined
  return `nothing says that a higher ${quote(name)} is better (if it is, choose it by name)`
}

/** A note of the qualities that were not taken, where the choice was not the user's. */
export function describeChoice(chosen: Metric, metrics: Metric[], { metric }: Choice): string | undefined {
  const others = metrics.filter(
    ({ name, higherIsBetter }) => name !== chosen.name && higherIsBetter !== false && !isSuspect(name),
  )
  if (metric !== undefined || others.length === 0) return undefined
  return `took ${quote(chosen.name)}; ${flag('metric')} chooses another, such as ${listed(others.map(({ name }) => name))}`
}

/** The metric asked for, or else the first that is a quality. If there is none, the reason as text. */
export function chooseMetric<M extends Metric>(metrics: M[], choice: Choice): (M & { value: number }) | string {
  if (metrics.length === 0) return 'there is no score, so nothing to attest'
  const wanted = choice.metric
  const exact = metrics.filter(({ name }) => wanted === undefined || name === wanted)
  const offered = exact.length > 0 ? exact : metrics.filter(({ aliases }) => aliases.includes(wanted as string))
  const chosen = offered.find((metric) => !whyNotAQuality(metric, choice)) ?? offered[0]
  const because = (cause: string): string =>
    `${cause}; ${flag('metric')} chooses among ${listed(metrics.map(({ name }) => name))}`
  if (!chosen) return because(`there is no metric ${quote(wanted)}`)
  const objection = whyNotAQuality(chosen, choice)
  if (objection) return because(objection)
  if (typeof chosen.value === 'number') return { ...chosen, value: chosen.value }
  return because(`${quote(chosen.name)} is ${quote(chosen.value ?? null)}, not a number`)
}

/** `value / top`. Refuses a value outside 0 to `top`. */
export function toFraction(value: number, top: number, what: string): number {
  if (value >= 0 && value <= top) return top === 1 ? value : Number((value / top).toPrecision(15))
  const range = `${what} is ${value}, outside 0 to ${top}`
  if (value < 0) refuse(`${range}, so it is not a quality: choose another with ${flag('metric')}`)
  if (top === 1 && value <= 100) {
    refuse(`${range}. If it is a percentage, pass ${flag('scale')} 100; for another scale, pass its top score`)
  }
  return refuse(`${range}. Pass the top score as ${flag('scale')}, or choose another ${flag('metric')}`)
}

/** A tool's figure as a score. `peak` is the largest of the figures that it is the mean of. */
export function scoreOf(
  { name, value }: { name: string; value: number },
  { scale }: Settings,
  peak = value,
): { score: number; scaled: boolean } {
  if (typeof scale === 'string') refuse(`${flag('scale')} ${scale} is for tables: pass the top score of ${quote(name)}`)
  const doubtful = isOftenPercent(name)
  toFraction(peak, scale ?? 1, quote(name))
  if (doubtful && scale === undefined && value > 0) {
    refuse(
      `${quote(name)} is ${value}, and is often a percentage: pass ${flag('scale')} 100 if so, ` +
        `or ${flag('scale')} 1 if it runs from 0 to 1`,
    )
  }
  return { score: toFraction(value, scale ?? 1, quote(name)), scaled: doubtful || peak > 1 }
}

/** The figures of a tool's per-task scores, on the scale that was given. */
export function scoredFigures(tally: TaskScores, name: string, settings: Settings): Figures & { scaled: boolean } {
  const scored = scoreOf({ name, value: tally.mean() }, settings, tally.peak)
  return { ...tally.figures(Number(settings.scale ?? 1)), ...scored }
}
