export { reasonFor } from './choose.ts'
export { Ranker } from './ranker.ts'
export { type SummaryRequest, summariseObservations } from './summary.ts'
