export { reasonFor } from './choose.ts'
export type { Candidate, Choice, ChoiceContext } from './decide.ts'
export { type RankContext, Ranker, type Ranking } from './ranker.ts'
export { type Summary, type SummaryRequest, summariseObservations } from './summary.ts'
