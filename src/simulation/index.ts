export { realReplay } from './replay.ts'
export { RULES, SCENARIOS, type SimulationRow, shareOfBest, simulate } from './simulate.ts'
export type { Scenario } from './world.ts'
