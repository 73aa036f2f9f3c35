// Names beside a chart's points. One that has no room is left out, so the most important should come first.
import { type Markish, type RenderFunction, type TextOptions, text } from '@observablehq/plot'

type Box = { x: number; y: number; width: number; height: number }

const LINE = 15
const DOT = 10
/** From a point to the nearest edge of its name. */
const GAP = 10
const MAX_NAMES = 20
/** All the names, end to end, are at most this many times as wide as the chart. More would hide its points. */
const CROWDING = 1.4

const ruler = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D

function widthOf(name: string): number {
  ruler.font = '12px Inter, system-ui, sans-serif'
  return ruler.measureText(name).width + 6
}

/** Ids often differ only at their ends. */
function shortened(name: string, most: number): string {
  const letters = [...name]
  if (letters.length <= most) return name
  const head = Math.floor(most / 4)
  return `${letters.slice(0, head).join('')}…${letters.slice(head + 1 - most).join('')}`
}

const overlap = (a: Box, b: Box): boolean =>
  2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height

const withoutOverlap: RenderFunction = (index, scales, values, dimensions, context, next) => {
  const { width: right, height, marginLeft: left, marginBottom } = dimensions
  const [xs, ys, texts] = [Array.from(values.x ?? []), Array.from(values.y ?? []), values.text as string[]]
  const taken: Box[] = Array.from(index, (at) => ({ x: xs[at], y: ys[at], width: DOT, height: DOT }))
  const isFree = (box: Box): boolean =>
    box.y > LINE && box.y < height - marginBottom - LINE / 2 && !taken.some((other) => overlap(box, other))
  let room = CROWDING * right
  const placed = index.slice(0, MAX_NAMES).filter((at) => {
    const width = widthOf(texts[at] as string)
    const [across, up] = [GAP + width / 2, GAP + LINE / 2]
    const around = [
      [0, -up],
      [-across, 0],
      [across, 0],
      [GAP - across, -up],
      [0, up],
      [across - GAP, up],
    ] as const
    const inside = (x: number): number => Math.max(left + width / 2, Math.min(right - width / 2, x))
    const box = around.map(([dx, dy]) => ({ x: inside(xs[at] + dx), y: ys[at] + dy, width, height: LINE })).find(isFree)
    if (!box || width > room) return false
    room -= width
    taken.push(box)
    xs[at] = box.x
    ys[at] = box.y
    return true
  })
  return next?.(placed, scales, Object.assign({}, values, { x: xs, y: ys }), dimensions, context) ?? null
}

export const names = <T>(points: T[], nameOf: (point: T) => string, width: number, options: TextOptions): Markish =>
  text(points, {
    fill: 'var(--text)',
    stroke: 'var(--surface)',
    className: 'names',
    ...options,
    text: (point: T) => shortened(nameOf(point), width < 600 ? 20 : 32),
    render: withoutOverlap,
  })
