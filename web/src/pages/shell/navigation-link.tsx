import { useLinkProps } from '@tanstack/react-router'
import type { ComponentProps } from 'react'
import type { Page } from './navigation.ts'

/** Unlike the router's own link, it is current wherever it is told to be, and nowhere else. */
export function NavigationLink({ page, isCurrent, ...rest }: ComponentProps<'a'> & { page: Page; isCurrent: boolean }) {
  return <a {...useLinkProps(page.link)} {...rest} aria-current={isCurrent ? 'page' : undefined} />
}
