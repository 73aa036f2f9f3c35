// Back and Forward return to where the reader was. The browser cannot do that, since the page is still empty when it tries.
interface Place {
  top: number
  /** The address of the link that was followed from there. */
  link?: string | null
}

const places = new Map<string, Place>()
let returningTo: Place | undefined

const here = (): string => location.pathname + location.search

export const isReturning = (): boolean => returningTo !== undefined

function remember(changes: Partial<Place>): void {
  if (!returningTo) places.set(here(), { ...places.get(here()), top: scrollY, ...changes })
}

function returnOnceLoaded(place: Place): void {
  if (place !== returningTo) return
  if (document.querySelector('[aria-busy=true]')) {
    requestAnimationFrame(() => returnOnceLoaded(place))
    return
  }
  const links = [...document.querySelectorAll<HTMLElement>('main a')]
  links.find((link) => link.getAttribute('href') === place.link)?.focus({ preventScroll: true })
  scrollTo(0, place.top)
  returningTo = undefined
}

addEventListener('scroll', () => remember({}), { passive: true })
addEventListener(
  'click',
  ({ target }) => remember({ link: (target as Element).closest('a')?.getAttribute('href') }),
  true,
)
addEventListener('popstate', () => {
  const place = places.get(here())
  // A link within the page is the browser's to follow.
  if (place?.link?.startsWith('#')) return
  returningTo = place
  if (place) requestAnimationFrame(() => requestAnimationFrame(() => returnOnceLoaded(place)))
})
// A reader who has moved on is not pulled back.
for (const input of ['wheel', 'pointerdown', 'keydown']) {
  addEventListener(input, () => (returningTo = undefined), { passive: true })
}

/** Starts the list that a pager belongs to from its top, for the keyboard too. */
export function showFromTop(pager: Element): void {
  const list = pager.closest<HTMLElement>('.card, main') as HTMLElement
  list.tabIndex = -1
  list.focus({ preventScroll: true })
  // After the address has changed, so that Back still finds the place that was left.
  requestAnimationFrame(() => list.getBoundingClientRect().top < 0 && list.scrollIntoView())
}
