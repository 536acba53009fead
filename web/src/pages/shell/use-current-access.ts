// Keeps an open tab true to who is signed in and what they may do.
import { useRouter } from '@tanstack/react-router'
import { useEffect, useRef } from 'react'
import { notifyStale } from '../../api/client.ts'
import { refusalEvents } from '../../api/refusals.ts'
import { redirectToSignIn, reloadAppAt, reloadNotice, signInChannel } from '../../api/session.ts'
import { useEventListener } from '../../api/use-event-listener.ts'
import { toast } from '../../ui/overlays/toast.tsx'

const POLL_MS = 15_000

function followSignIn(userId: string | null) {
  if (userId === null) redirectToSignIn()
  else reloadAppAt(location.pathname + location.search, 'Another account has signed in on this browser.')
}

function useOnChange(value: string | undefined, onChange: (value: string) => void) {
  const last = useRef(value)
  useEffect(() => {
    if (value === undefined) return
    if (last.current !== undefined && last.current !== value) onChange(value)
    last.current = value
  }, [value, onChange])
}

interface Access {
  userId: string | undefined
  /** Any text that changes with the person's roles. */
  roles: string | undefined
  /** Reads both again. */
  reload(): void
}

export function useCurrentAccess({ userId, roles, reload }: Access) {
  const router = useRouter()
  useEffect(
    () => router.subscribe('onResolved', ({ fromLocation, pathChanged }) => fromLocation && pathChanged && reload()),
    [router, reload],
  )
  useEffect(() => {
    const timer = setInterval(() => document.hidden || reload(), POLL_MS)
    return () => clearInterval(timer)
  }, [reload])
  useEventListener(refusalEvents, 'access', reload)
  useOnChange(roles, notifyStale)

  useEventListener(signInChannel, 'message', ({ data }: MessageEvent<string | null>) => {
    if (userId && data !== userId) followSignIn(data)
  })
  useOnChange(userId, followSignIn)
  useEffect(() => void (reloadNotice && toast(reloadNotice)), [])
}
