// The name of the benchmark under which an import attests a run that took only some of the tasks.
import { plural } from './text/words.ts'

export const partialName = (benchmark: string, tasks: number): string =>
  `${benchmark} (partial, ${plural(tasks, 'task')})`

/** The benchmark that a partial run is part of. Any other benchmark is its own whole. */
export const wholeOf = (benchmark = ''): string => benchmark.replace(/ \(partial, [\d,]+ tasks?\)$/, '')
