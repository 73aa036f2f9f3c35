// Rule 1, sealed. It answers for the part of a log in which it was in force, so no answer of it may ever change:
// the logs in test/fixtures/rule1 hold it to the release. Reach it only through ../rule-in-force.ts.
export { dropProjection, project } from './projection.ts'
export { Rule1Ranker } from './ranker.ts'
export { summarise } from './summary.ts'
