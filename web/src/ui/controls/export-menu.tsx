import { ChevronDown, Download } from 'lucide-react'
import { DropdownMenu as Menu } from 'radix-ui'
import { useTransition } from 'react'
import { toApiError } from '../../api/client.ts'
import { downloadFile } from '../../api/files.ts'
import { Button } from './button.tsx'
import { toast } from '../overlays/toast.tsx'

export const EXPORT_MENU_FORMATS = {
  html: { title: 'HTML', about: 'To read or print', extension: 'html' },
  csv: { title: 'CSV', about: 'For a spreadsheet', extension: 'csv' },
  json: { title: 'JSON', about: 'Everything, in one document', extension: 'json' },
  jsonl: { title: 'JSON Lines', about: 'A line for each run', extension: 'jsonl' },
  junit: { title: 'JUnit', about: 'For a CI server', extension: 'xml' },
  markdown: { title: 'Markdown', about: 'For a pull request', extension: 'md' },
}

export type ExportMenuFormat = keyof typeof EXPORT_MENU_FORMATS

const SLICED_FORMATS = ['html', 'json', 'markdown']
const MAX_SLICES = 10

const formatSliceParameters = (format: ExportMenuFormat, slices: string[]) =>
  (SLICED_FORMATS.includes(format) ? slices.slice(0, MAX_SLICES) : [])
    .map((column) => `&slice=${encodeURIComponent(column)}`)
    .join('')

export const downloadReport = (id: string, format: ExportMenuFormat, rankBy?: string, slices: string[] = []) =>
  downloadFile(
    `/exports/${id}?format=${format}${rankBy ? `&rankBy=${rankBy}` : ''}${formatSliceParameters(format, slices)}`,
    `${id.replace(':', '-')}.${EXPORT_MENU_FORMATS[format].extension}`,
  )

/** For a job, a benchmark or a regression check. */
export function ExportMenu({ id, rankBy, slices }: { id: string; rankBy?: string; slices?: string[] }) {
  const [busy, start] = useTransition()
  const all = Object.keys(EXPORT_MENU_FORMATS) as ExportMenuFormat[]
  const formats = id.startsWith('evaluation:') ? all : all.slice(0, 3)
  const take = (format: ExportMenuFormat) =>
    start(() =>
      downloadReport(id, format, rankBy, slices).catch((error: unknown) => toast(toApiError(error).message, 'bad')),
    )
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger asChild>
        <Button icon={Download} busy={busy}>
          Export <ChevronDown className="-mr-1 size-3.5 text-muted" />
        </Button>
      </Menu.Trigger>
      <Menu.Content align="start" sideOffset={4} collisionPadding={8} className="popup w-64 p-1">
        {formats.map((format) => (
          <Menu.Item key={format} className="popup-item justify-between" onSelect={() => take(format)}>
            {EXPORT_MENU_FORMATS[format].title}{' '}
            <span className="text-xs text-muted">{EXPORT_MENU_FORMATS[format].about}</span>
          </Menu.Item>
        ))}
      </Menu.Content>
    </Menu.Root>
  )
}
