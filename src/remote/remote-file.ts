// Follows a remote file from version to version.
//
// Each page's checksum holds the content id, so a page that passes belongs to the header that we have, and ETags add
// nothing. A page that fails is either damaged or from a new version, and reading the header again tells which.

import { FilterError } from "../errors.js";
import { MAX_HEADER_BYTES } from "../format/header.js";
import { checkOut, Lookup } from "../paged/lookup.js";
import type { PagedFile } from "../paged/paged-file.js";
import { textOrBytes } from "../staging/key.js";
import type { Key, Keys } from "../types.js";
import { KeptKeys } from "./kept-keys.js";
import type { RemoteSettings } from "./options.js";
import { backOff, readPatiently } from "./retry.js";
import { isEdge } from "./runtime.js";
import type { Source } from "./source.js";
import { Call, type Job, Traffic } from "./traffic.js";
import { Version } from "./version.js";

/** How many new versions one call follows. */
const MAX_CHANGES = 3;
const HEADER = { offset: 0, length: MAX_HEADER_BYTES };

function hasCode(error: unknown, code: string): boolean {
  return error instanceof FilterError && error.code === code;
}

export class RemoteFile {
  /** Set by the first `refresh`. */
  private version!: Version;
  private checkedAt = 0;
  /** Reads of the header are numbered, so that a slow one does not undo a later one. */
  private checksStarted = 0;
  private newestCheck = 0;
  /** The reads of the header that are under way, by their reason. */
  private readonly checks = new Map<string, Job>();
  private readonly traffic: Traffic | undefined;

  constructor(
    private readonly source: Source,
    private readonly settings: RemoteSettings,
    private readonly onVersion: (file: PagedFile) => void,
  ) {
    this.traffic = isEdge() ? undefined : new Traffic(settings);
  }

  async refresh(): Promise<boolean> {
    const before = this.version;
    const call = this.newCall();
    // It joins no read under way, which could be older than the change that the caller knows of.
    await call.wait([this.startCheck(call)]);
    return this.version !== before;
  }

  async has(key: Key): Promise<boolean> {
    this.settings.signal?.throwIfAborted();
    const value = textOrBytes(key);
    try {
      const answer = this.isDue() ? undefined : this.version.hasAtHand(value);
      if (answer !== undefined) return answer;
    } catch (error) {
      // The long way meets the same damage, and knows what to do about it.
      if (!hasCode(error, "CORRUPT")) throw error;
    }
    return (await this.hasMany([value]))[0] > 0;
  }

  async hasMany(keys: Keys, out?: Uint8Array): Promise<Uint8Array> {
    const call = this.newCall();
    const kept = new KeptKeys(keys);
    checkOut(out, kept.length);
    if (this.isDue()) await this.check("age", call);
    for (let changes = 0, failures = 0; ; ) {
      const { version } = this;
      try {
        const lookup = new Lookup(version.file, kept.hashes(version.file.header));
        await version.bring(lookup.wanted, call);
        return lookup.finish(out);
      } catch (cause) {
        if (await this.wasReplaced(version, cause, call)) {
          if (++changes <= MAX_CHANGES) continue;
          throw new FilterError("CHANGED", `${this.source.name} changed ${changes} times during one call`, { cause });
        }
        if (!hasCode(cause, "CORRUPT") || ++failures > this.settings.retries || call.budget.left === 0) throw cause;
        await call.wait([call.traffic.start(0, (signal) => backOff(failures, this.settings, signal))]);
      }
    }
  }

  private newCall(): Call {
    const { settings } = this;
    settings.signal?.throwIfAborted();
    return new Call(this.traffic ?? new Traffic(settings), settings.maxRequests);
  }

  private isDue(): boolean {
    // A clock that was set back must not put the check off.
    return Math.abs(Date.now() - this.checkedAt) >= this.settings.maxAgeMs;
  }

  /** Whether a new version explains `failure`. */
  private async wasReplaced(version: Version, failure: unknown, call: Call): Promise<boolean> {
    if (hasCode(failure, "CORRUPT")) {
      if (this.version === version) await this.check("damage", call);
    } else if (this.source.hidesEnd && hasCode(failure, "UNAVAILABLE")) {
      // The new version may be shorter than the offset that was asked for.
      if (this.version === version) await call.wait([this.startCheck(call, 0)]).catch(() => {});
      this.settings.signal?.throwIfAborted();
    } else {
      return false;
    }
    return this.version !== version;
  }

  /** Reads the header, or waits for another call that does so for the same reason. */
  private check(reason: string, call: Call): Promise<void> {
    let job = this.checks.get(reason);
    if (!job) {
      job = this.startCheck(call);
      const forget = () => this.checks.delete(reason);
      job.done.then(forget, forget);
      if (this.traffic) this.checks.set(reason, job);
    }
    return call.wait([job]);
  }

  private startCheck(call: Call, retries = this.settings.retries): Job {
    const { source, settings } = this;
    return call.traffic.start(HEADER.length, async (signal) => {
      const number = ++this.checksStarted;
      const startedAt = Date.now();
      const reply = await readPatiently(source, HEADER, { ...settings, retries }, call.budget, signal);
      // Copied, since a reader may reuse its buffer.
      const found = new Version({ ...reply, bytes: new Uint8Array(reply.bytes) }, source, settings);
      if (number < this.newestCheck) return;
      this.newestCheck = number;
      this.checkedAt = startedAt;
      if (this.version?.file.matches(reply.bytes)) {
        this.version.start = found.start;
      } else {
        this.version = found;
        this.onVersion(found.file);
      }
    });
  }
}
