// Scripts outside the page: in a link, and as drafts in this browser. Both hold `files`, a list of [name, text].
// A link keeps them after its `#`, which a browser sends to no server.

const MOST_BYTES = 2_000_000;
const MOST_FILES = 50;
const MOST_DRAFTS = 10;
const DRAFTS = `dweomer drafts ${location.pathname.replace(/index\.html$/, "")}`;
const FILE_NAME = /^(?:[\p{L}\p{N}_][\p{L}\p{N}_ -]*\/)*[\p{L}\p{N}_][\p{L}\p{N}_ .-]*\.(?:dw|csv|tsv)$/iu;

export async function linkTo(files) {
  const stream = new Blob([JSON.stringify(files)]).stream().pipeThrough(new CompressionStream("deflate-raw"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const packed = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const safe = packed.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(`#script=${safe}`, location).href;
}

/** Null if the address carries no script. Throws if it carries a damaged one. */
export async function filesInAddress() {
  const packed = new URLSearchParams(location.hash.slice(1)).get("script");
  if (packed === null) return null;
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new RangeError("too long");
      stream.enqueue(chunk);
    },
  });
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(limit);
  const files = await new Response(stream).json();
  if (!areFiles(files)) throw new TypeError("not a list of files");
  return files;
}

function areFiles(files) {
  if (!Array.isArray(files) || files.length === 0 || files.length > MOST_FILES) return false;
  const isPair = (file) => Array.isArray(file) && file.length === 2 && file.every((each) => typeof each === "string");
  return files.every((file) => isPair(file) && FILE_NAME.test(file[0])) && new Map(files).size === files.length;
}

/** Each is {id, files}, with the latest first. */
export function drafts() {
  try {
    return (JSON.parse(localStorage.getItem(DRAFTS)) ?? []).filter((draft) => areFiles(draft.files));
  } catch {
    return [];
  }
}

/** False if the browser refuses, as it may in a private window. */
export function keepDraft(id, files) {
  try {
    const others = drafts().filter((draft) => draft.id !== id);
    localStorage.setItem(DRAFTS, JSON.stringify([{ id, files }, ...others].slice(0, MOST_DRAFTS)));
    return true;
  } catch {
    return false;
  }
}
