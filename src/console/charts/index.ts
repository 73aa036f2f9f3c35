export { costChart } from './cost.ts'
export { trustChart } from './trust.ts'
