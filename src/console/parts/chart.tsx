import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { useLoad } from '../load.ts'
import { Loaded } from './states.tsx'

type Charts = typeof import('../charts/index.ts')

interface ChartProps {
  name: string
  /** The chart is drawn again when this changes. */
  data: unknown
  draw: (charts: Charts, width: number) => Element
}

function Canvas({ name, data, draw, charts }: ChartProps & { charts: Charts }): VNode {
  const frame = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const element = frame.current as HTMLDivElement
    const observer = new ResizeObserver(() => element.replaceChildren(draw(charts, element.clientWidth)))
    observer.observe(element)
    return () => observer.disconnect()
  }, [data])
  return <div class="chart" role="img" aria-label={name} ref={frame} />
}

/** The plotting library is most of the console's code, so it is fetched only when a chart is shown. */
export function Chart(props: ChartProps): VNode {
  const library = useLoad(() => import('../charts/index.ts'), [])
  return <Loaded load={library}>{(charts) => <Canvas {...props} charts={charts} />}</Loaded>
}
