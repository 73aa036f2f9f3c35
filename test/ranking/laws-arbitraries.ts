// Varied evidence for the laws: benchmarks of different difficulty, honest and wild sources, all sizes and ages.
import fc from 'fast-check'
import { onEasierWork } from '../../src/simulation/arithmetic.ts'
import { Random } from '../../src/simulation/random.ts'
import {
  attested,
  CRASH,
  DELEGATES,
  FAIL,
  HALF,
  ISSUERS,
  OLDEST_DAYS,
  OUTAGE,
  PASS,
  PEERS,
  ROUTERS,
  reported,
  steady,
  UNGRADED,
} from './laws-evidence.ts'

/** How much easier than `main` each benchmark is, and each router's work, in log-odds. */
export const EASIER = { main: 0, easy: 1.5, hard: -1.5, r2: -1, r3: 0.7 }
export const BENCHMARKS = ['main', 'easy', 'hard']

export const percent = (min = 0, max = 100) => fc.integer({ min, max }).map((points) => points / 100)
export const delegate = fc.constantFrom(...DELEGATES)
export const issuer = fc.constantFrom(...ISSUERS)
export const reporter = fc.constantFrom(...ROUTERS, ...ROUTERS, ...PEERS)
export const benchmark = fc.constantFrom('main', ...BENCHMARKS)
export const samples = fc.constantFrom(500, 5, 30, 100, 100_000)
export const days = fc.constantFrom(0, 0, 0, 3, 45, 150, OLDEST_DAYS)
export const qualities = fc.record(Object.fromEntries(DELEGATES.map((id) => [id, percent(5, 95)])), {
  noNullPrototype: true,
})

export const rounded = (score) => Math.round(score * 1000) / 1000

const SHAPES = {
  steady: (rate, count) => steady(Math.round(rate * count), count),
  random: (rate, count, random) => Array.from({ length: count }, () => (random.chance(rate) ? PASS : FAIL)).join(''),
  falling: (rate, count) => SHAPES.steady(rate, count) + FAIL.repeat(Math.ceil(count / 12)),
  rising: (rate, count) => FAIL.repeat(Math.ceil(count / 12)) + SHAPES.steady(rate, count),
  untidy: (rate, count, random) =>
    SHAPES.random(rate, count, random).replace(/./g, (result) =>
      random.chance(0.3) ? random.oneOf([HALF, CRASH, UNGRADED, OUTAGE]) : result,
    ),
}

/** Gives the results, at most 271, of a delegate of some quality. */
const resultsAt = fc
  .tuple(fc.constantFrom(...Object.values(SHAPES)), fc.constantFrom(30, 1, 6, 80, 250), fc.nat(99))
  .map(
    ([shape, count, seed]) =>
      (rate) =>
        shape(rate, count, new Random(`results ${seed}`)),
  )

const results = fc.tuple(resultsAt, percent()).map(([at, rate]) => at(rate))

/** One source's word on one delegate, which need not agree with anything. */
export const anyAttestation = (about = delegate, by = issuer) =>
  fc.tuple(about, percent(), fc.record({ by, benchmark, samples, days })).map((parts) => attested(...parts))

export const anyReport = (about = delegate, by = reporter) =>
  fc.tuple(by, about, results, fc.record({ days })).map((parts) => reported(...parts))

export const anyItem = (about = delegate) => fc.oneof(anyAttestation(about), anyReport(about))

const takers = fc.subarray(DELEGATES, { minLength: 2 })

/** Each gives one source's word on several delegates, true to their qualities. That links the scales. */
const honestIssuer = fc.tuple(takers, fc.record({ by: issuer, benchmark, samples, days })).map(
  ([ids, claim]) =>
    (truth) =>
      ids.map((id) => attested(id, rounded(onEasierWork(truth[id], EASIER[claim.benchmark])), claim)),
)
const honestReporter = fc.tuple(takers, reporter, resultsAt, days).map(
  ([ids, by, at, days]) =>
    (truth) =>
      ids.map((id) => reported(by, id, at(onEasierWork(truth[id], EASIER[by] ?? 0)), { days })),
)

/** Delegates report here too, on each other and on themselves. */
const wild = fc.oneof(anyAttestation(), anyReport(), anyReport(delegate, delegate))

export const evidence = fc
  .tuple(
    qualities,
    fc.array(honestIssuer, { maxLength: 4 }),
    fc.array(honestReporter, { maxLength: 3 }),
    fc.array(wild, { maxLength: 5 }),
  )
  .map(([truth, issuers, reporters, others]) => [...[...issuers, ...reporters].flatMap((of) => of(truth)), ...others])
