export { costChart, plansChart } from './cost.ts'
export { trustChart } from './trust.ts'
