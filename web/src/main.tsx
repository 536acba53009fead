import { RouterProvider } from '@tanstack/react-router'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { Provider } from 'urql'
import { client } from './api/client.ts'
import { router } from './router.tsx'
import './styles.css'
import { applyTheme, readStoredTheme } from './ui/layout/theme.ts'
import { Toaster } from './ui/overlays/toast.tsx'

applyTheme(readStoredTheme())

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <Provider value={client}>
      <RouterProvider router={router} />
      <Toaster />
    </Provider>
  </StrictMode>,
)
