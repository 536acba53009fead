import { getBaseName, type Attachment } from '@broks-forge/sdk/attachments'
import { errorMessage } from '@broks-forge/sdk/errors'
import { formatBytes } from '@broks-forge/sdk/format'
import { Download, FileAudio, FileImage, FileText } from 'lucide-react'
import { useEffect, useState } from 'react'
import { downloadFile, fetchFile } from '../../api/files.ts'
import { ActionButton } from '../controls/button.tsx'
import { useProject } from '../navigation/workspace.ts'

/** The route needs a token, which an `<img>` cannot send. */
function useObjectUrl(path: string | undefined) {
  const [loaded, setLoaded] = useState<{ path: string; url?: string; fault?: string }>()
  useEffect(() => {
    if (!path) return
    const leaving = new AbortController()
    fetchFile(path, leaving.signal).then(
      (file) => {
        if (leaving.signal.aborted) return
        const url = URL.createObjectURL(file)
        leaving.signal.addEventListener('abort', () => URL.revokeObjectURL(url))
        setLoaded({ path, url })
      },
      (error: unknown) => leaving.signal.aborted || setLoaded({ path, fault: errorMessage(error) }),
    )
    return () => leaving.abort()
  }, [path])
  return loaded?.path === path ? loaded : undefined
}

/** A file of the project in the address: an image is shown, audio can be played, and each can be saved. */
export function AttachmentView({ file }: { file: Attachment }) {
  const path = `/attachments/${useProject().id}/${file.sha256}`
  const [kind] = file.mediaType.split('/')
  const { url, fault } = useObjectUrl(kind === 'application' ? undefined : path) ?? {}
  const Icon = kind === 'image' ? FileImage : kind === 'audio' ? FileAudio : FileText
  return (
    <figure className="my-1 flex w-fit max-w-full flex-col gap-1 rounded-md border bg-raised p-1.5 font-sans text-ink">
      {url && kind === 'image' && (
        <img src={url} alt={file.name} className="max-h-48 max-w-full self-start rounded-sm" />
      )}
      {url && kind === 'audio' && <audio src={url} controls aria-label={file.name} className="max-w-full" />}
      <figcaption className="flex items-center gap-1.5 text-xs whitespace-nowrap">
        <Icon className="shrink-0 text-muted" />
        <span className="truncate">{file.name}</span>
        <span className="mr-auto text-muted">{formatBytes(file.bytes)}</span>
        <ActionButton
          look="quiet"
          small
          icon={Download}
          aria-label={`Download ${file.name}`}
          title="Download"
          action={() => downloadFile(path, getBaseName(file.name))}
        />
      </figcaption>
      {fault && <span className="text-xs text-bad">{fault}</span>}
    </figure>
  )
}
