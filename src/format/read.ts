// Reads a whole file into stores.

import { checkFileBytes } from "../arguments.js";
import type { Layout } from "../layouts/layout.js";
import { createStore } from "../stores/create.js";
import type { Store } from "../stores/store.js";
import type { FilterKind } from "../types.js";
import { checkKind, decodeHeader, type Header } from "./header.js";
import { decodeMetadata, type Metadata } from "./metadata.js";
import { type Body, bodyOf, checkLength, openSpan, type Span, spansOf } from "./pages.js";

/** What every kind's description says. A key may be present if it tests present in any live region. */
export interface Described {
  readonly capacity: number;
  readonly errorRate: number;
  /** One for each region of the file, in order. */
  readonly layouts: readonly Layout[];
  /** For a kind that forgets: whether a region still counts at the time `now`. */
  isLive?(region: number, now: number): boolean;
}

/** Parses and checks a kind's description. It allocates nothing that depends on the sizes in it. */
export type Describe<D extends Described = Described> = (description: Uint8Array) => D;

/** A file's header and its bits, which arrive a span at a time. */
export class Loaded<D extends Described = Described> {
  readonly described: D;
  readonly metadata: Metadata;
  readonly body: Body;
  readonly stores: Store[];

  constructor(
    readonly header: Header,
    describe: Describe<D>,
    fileBytes: number,
  ) {
    this.described = describe(header.description);
    this.metadata = decodeMetadata(header.metadata);
    this.body = bodyOf(header, this.described.layouts);
    checkLength(this.body, fileBytes);
    this.stores = this.described.layouts.map(createStore);
  }

  take(span: Span, fileBytes: Uint8Array): void {
    const bits = openSpan(span, fileBytes, this.header.contentId);
    this.stores[span.region].view().set(bits, span.offset);
  }
}

export function readBytes<D extends Described>(
  input: Uint8Array | ArrayBuffer,
  kind: FilterKind,
  describe: Describe<D>,
): Loaded<D> {
  const file = checkFileBytes(input);
  const header = decodeHeader(file);
  checkKind(header, kind);
  const loaded = new Loaded(header, describe, file.length);
  for (const span of spansOf(loaded.body)) {
    loaded.take(span, file.subarray(span.fileOffset, span.fileOffset + span.fileLength));
  }
  return loaded;
}
