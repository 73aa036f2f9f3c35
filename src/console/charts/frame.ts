import { type PlotOptions, plot } from '@observablehq/plot'

/** As `.chart` has it in the style sheet. */
const HEIGHT = 340

export const TIP = { fill: 'var(--surface)', stroke: 'var(--line-strong)', textPadding: 10, lineWidth: 40 }

export function frame(width: number, options: PlotOptions): Element {
  const chart = plot({ width, height: HEIGHT, marginTop: 32, marginBottom: 44, marginLeft: 40, ...options })
  // The content security policy forbids the style sheet that Plot puts in each chart.
  chart.querySelector('style')?.remove()
  // The frame around it carries the description; Plot's labels are on elements that cannot have one.
  chart.setAttribute('aria-hidden', 'true')
  return chart
}
