import type { VNode } from 'preact'

const PATHS = {
  passed: 'M3 8.5l3.5 3.5L13 4.5',
  failed: 'M4 4l8 8M12 4l-8 8',
  not_checked: 'M4 8h8',
  moon: 'M14 9.5A6.2 6.2 0 116.5 2 5 5 0 0014 9.5z',
}

export function Icon({ name }: { name: keyof typeof PATHS }): VNode {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
