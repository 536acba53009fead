import { Monitor, Moon, Sun } from 'lucide-react'

export const THEMES = {
  system: { title: 'System theme', Icon: Monitor },
  light: { title: 'Light theme', Icon: Sun },
  dark: { title: 'Dark theme', Icon: Moon },
}

export const readStoredTheme = () => localStorage.getItem('theme') ?? 'system'

export function applyTheme(theme: string) {
  localStorage.setItem('theme', theme)
  document.documentElement.dataset.theme = theme
}
