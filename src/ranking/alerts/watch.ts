// What one router's results say of one delegate in one skill.
import { AVAILABILITY, COMPLETION, GRADE, HEALTHY } from '../rule2/scores/change-detection.ts'
import { confirmed, type Detector, FRESH, hasFallen, learn, suspects, test } from './detector.ts'

/**
 * A change in quality needs this many times the odds of a flag. At the flag's own, one in four sets of twelve steady real
 * agents would raise an alert within 500 tasks, and at these about one in a hundred does.
 */
const STRICTNESS = 30
/** The flag's odds are enough once they have stood for as long as the delegate usually takes to get this many calls. */
const PATIENCE = 30
/** The calls that `gap` is averaged over. */
const GAP_MEMORY = 64

export interface Watch {
  reporter: string
  /** Of its latest call. */
  day: number
  /** The router's count of reports in the skill at that call, and how far the count usually moves between calls. */
  reports: number
  gap: number
  grades: Detector
  completion: Detector
  availability: Detector
}

export interface Sighting {
  code: number
  /** That of the result which it corrects. */
  replaced: number | undefined
  day: number
  today: number
  /** The router's count of reports in the skill. */
  reports: number
  /** History, whether it is backfilled or from before an upgrade, only teaches what is usual. */
  isNews: boolean
  /** Those of a flag. */
  odds: number
}

export function newWatch(reporter: string, reports: number): Watch {
  return { reporter, day: 0, reports, gap: 1, grades: FRESH, completion: FRESH, availability: FRESH }
}

function step(detector: Detector, aspect: typeof GRADE, sighting: Sighting, expected?: number): Detector {
  const { code, replaced, isNews, odds } = sighting
  const value = aspect(code)
  // A late score is a call's first grade. Any other correction would count the call twice.
  if (value === undefined || (replaced !== undefined && aspect(replaced) !== undefined)) return detector
  if (!isNews) return learn(detector, value)
  // Hard tasks cause no outage, so one is announced with its flag.
  const isOutage = aspect === AVAILABILITY && !hasFallen(detector)
  return test(detector, value, isOutage ? odds : odds * STRICTNESS, expected)
}

export function afterSighting(watch: Watch, sighting: Sighting): Watch {
  const { day, today, reports } = sighting
  return {
    reporter: watch.reporter,
    day: Math.max(watch.day, day),
    reports,
    gap: watch.gap + (reports - watch.reports - watch.gap) / GAP_MEMORY,
    grades: step(watch.grades, GRADE, sighting),
    completion: step(watch.completion, COMPLETION, sighting),
    availability: step(watch.day < today - 1 ? FRESH : watch.availability, AVAILABILITY, sighting, HEALTHY),
  }
}

export const SEES = {
  degraded: ({ grades, completion }: Watch): boolean => hasFallen(grades) || hasFallen(completion),
  unavailable: ({ availability }: Watch): boolean => hasFallen(availability),
}

/** A router that avoids a flagged delegate gathers no more evidence, so a suspicion that lasts is taken for a fall. */
export const suspectsFall = ({ grades, completion }: Watch, odds: number): boolean =>
  suspects(grades, odds) || suspects(completion, odds)

/** The router's count of reports at which a suspicion that begins now has lasted. */
export const confirmationDue = ({ reports, gap }: Watch): number => reports + Math.ceil(PATIENCE * gap)

export function withFallConfirmed(watch: Watch, odds: number): Watch {
  const confirm = (detector: Detector): Detector => (suspects(detector, odds) ? confirmed(detector) : detector)
  return { ...watch, grades: confirm(watch.grades), completion: confirm(watch.completion) }
}
