import { scaleBand } from '@visx/scale'
import { Bar } from '@visx/shape'
import clsx from 'clsx'
import type { ComponentProps, ReactNode } from 'react'
import { Plot, type PlotArea } from './plot.tsx'

export interface SlotArea extends PlotArea {
  /** The middle of a slot. */
  x(index: number): number
  slotWidth: number
}

interface Props<Slot> extends Pick<ComponentProps<typeof Plot>, 'label' | 'noun' | 'height' | 'margin' | 'axis'> {
  slots: Slot[]
  tooltip(slot: Slot): ReactNode
  /** For a click on a slot, or Enter. */
  open?(slot: Slot): void
  children(area: SlotArea): ReactNode
}

const TOOLTIP_WIDTH = 208

/** A plot with an equal slot for each of a list, oldest first, and a tooltip for the one that is being read. */
export function SlotPlot<Slot>({ slots, tooltip, open, children, ...plot }: Props<Slot>) {
  function withSlots(area: PlotArea): SlotArea {
    const band = scaleBand<number>({ domain: [...slots.keys()], range: [area.left, area.right] })
    return { ...area, slotWidth: band.bandwidth(), x: (index) => (band(index) ?? 0) + band.bandwidth() / 2 }
  }
  function readout(area: PlotArea) {
    const { chosen, width, x, slotWidth } = withSlots(area)
    const slot = chosen === undefined ? undefined : slots[chosen]
    if (chosen === undefined || !slot) return null
    // On the roomier side of the slot, as near to it as still fits.
    const [side, from] = x(chosen) < width / 2 ? ['left', x(chosen)] : ['right', width - x(chosen)]
    return (
      <div
        className="popup pointer-events-none absolute top-0 z-20 flex flex-col gap-0.5 px-2.5 py-1.5 wrap-anywhere"
        style={{
          maxWidth: TOOLTIP_WIDTH,
          [side]: Math.min(from + Math.min(slotWidth / 2, 24) + 8, width - TOOLTIP_WIDTH),
        }}
      >
        {tooltip(slot)}
      </div>
    )
  }
  const openAt = open && ((index: number) => slots[index] && open(slots[index]))
  return (
    <Plot {...plot} count={slots.length} start={slots.length - 1} readout={readout} open={openAt}>
      {(plain) => {
        const area = withSlots(plain)
        return (
          <>
            {children(area)}
            {slots.map((_slot, index) => (
              <Bar
                key={index}
                x={area.x(index) - area.slotWidth / 2}
                width={area.slotWidth}
                height={plot.height}
                className={clsx(index === area.chosen ? 'fill-ink/6' : 'fill-transparent', open && 'cursor-pointer')}
                onPointerEnter={() => area.choose(index)}
                onClick={() => openAt?.(index)}
              />
            ))}
          </>
        )
      }}
    </Plot>
  )
}
