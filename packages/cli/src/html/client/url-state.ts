// The selected GPU, the search and the sort order are kept in the URL's fragment, so that they survive a reload.

type Key = "gpu" | "search" | "sort";

const readParameters = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

export function getUrlState(key: Key): string {
  return readParameters().get(key) ?? "";
}

export function setUrlState(key: Key, value: string): void {
  const parameters = readParameters();
  if (value === "") parameters.delete(key);
  else parameters.set(key, value);
  history.replaceState(null, "", `#${parameters}`);
}
