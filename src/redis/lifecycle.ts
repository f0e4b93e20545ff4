// Creating, opening and dropping. A filter is many keys on many nodes, so none of these is atomic: each is a series of
// steps that any number of clients may run at once, or take up again after a crash.

import { FilterError } from "../errors.js";
import { isRefusal, type Server } from "./client.js";
import { foreignKey, replaced, titleOf, translated } from "./failures.js";
import { inLanes, SHARD_LANES, SMALL_LANES } from "./lanes.js";
import { READ_MARKER, REMOVE, SWAP_HEAD } from "./scripts.js";
import { type Home, Shard } from "./shard.js";
import {
  CREATING,
  type Definition,
  DROPPING,
  decodeHead,
  encodeHead,
  encodeMarker,
  type Head,
  type Owner,
  ownerOf,
  READY,
  shardKey,
  withState,
} from "./stored.js";

/** Where the head is lost, a drop looks at this many shards for one that says how many there are. */
const SHARDS_TO_TRY = 64;

/** Replaces the head if it is as `expected`, and returns it as it is now. "" stands for no head. */
async function swapHead(server: Server, name: string, expected: Buffer | "", next: Buffer | "") {
  const bytes = (await server.run(SWAP_HEAD, [name], [expected, next]).catch((error) => {
    throw translated(error, name, name, "INCOMPATIBLE");
  })) as Buffer;
  return bytes.length > 0 ? decodeHead(name, Buffer.from(bytes)) : undefined;
}

function readHead(server: Server, name: string): Promise<Head | undefined> {
  return swapHead(server, name, "", "");
}

export async function openFilter(server: Server, name: string): Promise<Home> {
  const head = await readHead(server, name);
  if (head?.state === READY) return { server, name, head };
  const reason = head?.state === CREATING ? "is not fully created: create completes it" : "does not exist";
  throw new FilterError("NOT_FOUND", `The ${titleOf(name)} ${reason}`);
}

/** `accept` throws unless a filter that is already there will do. */
export async function createFilter(
  server: Server,
  name: string,
  definition: Definition,
  accept: (found: Head) => void,
): Promise<Home> {
  const claim = async () => (await swapHead(server, name, "", encodeHead(definition))) as Head;
  let head = await claim();
  while (head.state === DROPPING) {
    await finishDrop(server, name, head);
    head = await claim();
  }
  accept(head);
  const home = { server, name, head };
  if (head.state !== CREATING || !(await build(home))) {
    await inLanes(head.shards, SMALL_LANES, (index) => new Shard(home, index).check());
  }
  return home;
}

/**
 * A slow creator may make a shard anew long after the filter came into use and lost it. So a shard is born pending,
 * which no call accepts, and goes live only if the head still said "creating" after that very shard was seen.
 * Returns false if another client finished first.
 */
async function build(home: Home): Promise<boolean> {
  const { server, name, head } = home;
  const markers: Buffer[] = [];
  await inLanes(head.shards, SHARD_LANES, async (index) => {
    markers[index] = await new Shard(home, index).allocate();
  });
  const stateOf = async (now: Head | undefined) => {
    if (now?.id === head.id && now.state !== DROPPING) return now.state;
    // Without any head, it may only have been evicted, and the shards be in use.
    if (now) await removeShards(server, name, head);
    throw replaced(name);
  };
  if ((await stateOf(await readHead(server, name))) === READY) return false;

  const stranger = markers.findIndex((marker) => ownerOf(marker)?.id !== head.id);
  if (stranger >= 0) {
    if (!ownerOf(markers[stranger])) throw foreignKey(shardKey(name, stranger), "INCOMPATIBLE");
    const advice = "remove it with RedisFilter.drop and build it again";
    throw new FilterError("SHARD_LOST", `The ${titleOf(name)} has shards but lost its head: ${advice}`);
  }
  try {
    await inLanes(head.shards, SMALL_LANES, (index) => new Shard(home, index).activate(markers[index]));
  } catch (error) {
    // A drop is the better explanation of a missing shard.
    if (error instanceof FilterError) await stateOf(await readHead(server, name));
    throw error;
  }
  await stateOf(await swapHead(server, name, head.bytes, withState(head, READY)));
  return true;
}

/** A key of another type is no shard, and is left alone. */
function skipForeign(error: unknown): Buffer {
  if (!isRefusal(error, /\bWRONGTYPE /)) throw error;
  return Buffer.alloc(0);
}

function removeShards(server: Server, name: string, owner: Owner): Promise<void> {
  const marker = encodeMarker(owner, 0);
  const remove = (index: number) => server.run(REMOVE, [shardKey(name, index)], [marker]).catch(skipForeign);
  return inLanes(owner.shards, SMALL_LANES, remove);
}

/** Every creation that has shards under this name. */
async function findOwners(server: Server, name: string, shards: number): Promise<Owner[]> {
  const owners = new Map<bigint, Owner>();
  await inLanes(Math.max(shards, SHARDS_TO_TRY), SMALL_LANES, async (index) => {
    const marker = await server.run(READ_MARKER, [shardKey(name, index)], []).catch(skipForeign);
    const owner = ownerOf(marker as Buffer);
    if (owner) owners.set(owner.id, owner);
  });
  return [...owners.values()];
}

/** `head` says "dropping", or there is none. */
async function finishDrop(server: Server, name: string, head: Head | undefined): Promise<void> {
  const owners = await findOwners(server, name, head?.shards ?? 0);
  // If another client has finished the drop and made the filter anew, some of those shards are the new filter's.
  const now = await readHead(server, name);
  for (const owner of owners) {
    if (owner.id !== now?.id || now.state === DROPPING) await removeShards(server, name, owner);
  }
  if (head) await swapHead(server, name, head.bytes, "");
}

/** With `own`, drops that creation and no other. */
export async function dropFilter(server: Server, name: string, own?: Head): Promise<void> {
  let head = await readHead(server, name);
  if (own && head?.id !== own.id) {
    await removeShards(server, name, own);
    if (head) throw replaced(name);
    return;
  }
  const id = head?.id;
  while (head && head.state !== DROPPING) {
    head = await swapHead(server, name, head.bytes, withState(head, DROPPING));
    if (head?.id !== id) return;
  }
  await finishDrop(server, name, head);
}
