export { type Benchmarked, type Driver, type Report, SKILL } from './driver.ts'
export { realReplay } from './replay.ts'
export {
  driverFor,
  play,
  RULES,
  type Rule,
  SCENARIOS,
  type SimulationOptions,
  type SimulationRow,
  shareOfBest,
  simulate,
} from './simulate.ts'
export type { Scenario } from './world.ts'
