import { type PlotOptions, plot } from '@observablehq/plot'

/** As `.chart` has it in the style sheet. */
const HEIGHT = 340

/** `value` is the datum that a `pointer` mark is on. */
export type Frame<T> = HTMLElement & { value?: T | null }

/** What to say of the datum under the pointer, and where on the x axis it is. */
export type Tip<T> = (datum: T) => { x: number | Date; lines: string[] }

export function frame<T>(width: number, options: PlotOptions, tipOf: Tip<T>): Frame<T> {
  const chart = plot({ width, height: HEIGHT, marginTop: 32, marginBottom: 44, marginLeft: 40, ...options })
  // The content security policy forbids the style sheet that Plot puts in each chart.
  chart.querySelector('style')?.remove()
  const whole: Frame<T> = document.createElement('div')
  // The frame around it carries the description; Plot's labels are on elements that cannot have one.
  whole.setAttribute('aria-hidden', 'true')
  // Plot's own tip neither breaks a long id nor stays inside a narrow chart.
  const tip = Object.assign(document.createElement('div'), { className: 'tip', hidden: true })
  chart.addEventListener('input', () => {
    whole.value = chart.value
    tip.hidden = !chart.value
    if (!chart.value) return
    const { x, lines } = tipOf(chart.value)
    tip.textContent = lines.join('\n')
    const centred = chart.scale('x')?.apply(x) - tip.offsetWidth / 2
    tip.style.left = `${Math.max(0, Math.min(width - tip.offsetWidth, centred))}px`
  })
  whole.append(chart, tip)
  return whole
}
