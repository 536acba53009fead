import { fetchServer } from './fetch-server.ts'
import { getAccessToken, CLIENT_HEADERS } from './session.ts'

const MAX_UPLOAD_BYTES = 500_000_000

async function fetchWithToken(path: string, init: RequestInit = {}) {
  const response = await fetchServer(path, {
    ...init,
    headers: { ...CLIENT_HEADERS, authorization: `Bearer ${await getAccessToken()}` },
  })
  if (response.ok) return response
  const body = (await response.json().catch(() => null)) as { errors?: { message: string }[] } | null
  throw new Error(body?.errors?.[0]?.message ?? `The server answered ${response.status}.`)
}

export async function uploadFile(file: File) {
  if (file.size > MAX_UPLOAD_BYTES)
    throw new Error('A file may be at most 500 MB. Split the dataset into smaller ones.')
  const response = await fetchWithToken(`/uploads?name=${encodeURIComponent(file.name)}`, {
    method: 'POST',
    body: file,
  })
  return ((await response.json()) as { id: string }).id
}

export const fetchFile = async (path: string, signal?: AbortSignal) =>
  (await fetchWithToken(path, { signal })).blob().catch((cause: unknown) => {
    throw new Error('The download broke off. Try again.', { cause })
  })

export async function downloadFile(path: string, fileName: string) {
  const href = URL.createObjectURL(await fetchFile(path))
  Object.assign(document.createElement('a'), { href, download: fileName }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
