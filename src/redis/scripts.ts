// All that runs on the server. No script has a "#!lua" line: with one, a server that is out of memory would refuse it
// outright, and without, it refuses only a first write that needs memory.

import { MARKER_BYTES, OWNER_BYTES, PENDING_AT } from "./stored.js";

const MARKER = `local marker = redis.call('GETRANGE', KEYS[1], 0, ${MARKER_BYTES - 1})`;

/** Starts each script on a live shard. ARGV[1] is its marker and ARGV[2] its length. Only a refusal is an array. */
const GUARD = `${MARKER}
if marker ~= ARGV[1] or redis.call('STRLEN', KEYS[1]) ~= tonumber(ARGV[2]) then return {marker} end`;

/** The blocks in ARGV[3], as text: Redis is slower to format a Lua number than Lua is to cut out digits. */
const EACH_BLOCK = `local call, key, replies, count = redis.call, KEYS[1], {}, 0
for first, last in string.gmatch(ARGV[3], '(%d+)-(%d+)') do
  local block = call('GETRANGE', key, first, last)
  count = count + 1`;

/** One term for each 32-bit word of a block. Unrolled, they stay in Lua's registers. */
function words(term: (word: number) => string): string {
  return Array.from({ length: 16 }, (_, word) => term(word)).join(", ");
}

export const CHECK = `${GUARD}
return 1`;

export const COUNT_BITS = `${GUARD}
return redis.call('BITCOUNT', KEYS[1], ${MARKER_BYTES}, -1)`;

export const READ_BLOCKS = `${GUARD}
${EACH_BLOCK}
  replies[count] = block
end
return table.concat(replies)`;

/** ORs the masks in ARGV[4] into the blocks, in order. Returns a byte for each: 1 if it changed. */
export const OR_BLOCKS = `${GUARD}
local bor, pack, unpack, format, masks = bit.bor, struct.pack, struct.unpack, '<iiiiiiiiiiiiiiii', ARGV[4]
${EACH_BLOCK}
  local ${/* @__PURE__ */ words((word) => `b${word}`)} = unpack(format, block)
  local ${/* @__PURE__ */ words((word) => `m${word}`)} = unpack(format, masks, count * 64 - 63)
  local merged = pack(format, ${/* @__PURE__ */ words((word) => `m${word} == 0 and b${word} or bor(b${word}, m${word})`)})
  if merged == block then
    replies[count] = '\\0'
  else
    call('SETRANGE', key, first, merged)
    replies[count] = '\\1'
  end
end
return table.concat(replies)`;

export const READ_SHARD = `${GUARD}
return redis.call('GETRANGE', KEYS[1], ${MARKER_BYTES}, -1)`;

/** ORs ARGV[3] into the shard by way of KEYS[2]. With ARGV[4], returns the bits as they were. BITOP drops an expiry. */
export const OR_SHARD = `${GUARD}
redis.call('SET', KEYS[2], ARGV[3])
local before = ARGV[4] and redis.call('GETRANGE', KEYS[1], ${MARKER_BYTES}, -1) or ''
local life = redis.call('PTTL', KEYS[1])
redis.call('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
redis.call('DEL', KEYS[2])
if life >= 0 then redis.call('PEXPIRE', KEYS[1], string.format('%d', life)) end
return before`;

export const READ_MARKER = `${MARKER}
return marker`;

/**
 * Makes a shard of ARGV[2] bytes with the pending marker ARGV[1], where there is none or only another creation's
 * pending one. Returns the marker that is there now. The last byte comes first, so that Redis allocates no spare room.
 */
export const ALLOCATE = `${MARKER}
local isAbandoned = #marker == ${MARKER_BYTES} and marker:sub(1, 8) == ARGV[1]:sub(1, 8)
  and marker:sub(1, ${OWNER_BYTES}) ~= ARGV[1]:sub(1, ${OWNER_BYTES}) and marker:byte(${PENDING_AT + 1}) ~= 0
if isAbandoned then redis.call('DEL', KEYS[1]) end
if redis.call('EXISTS', KEYS[1]) == 1 then return marker end
redis.call('SETRANGE', KEYS[1], ARGV[2] - 1, '\\0')
redis.call('SETRANGE', KEYS[1], 0, ARGV[1])
return ARGV[1]`;

/** Makes live the very shard that was seen with the pending marker ARGV[3]. */
export const ACTIVATE = `if redis.call('GETRANGE', KEYS[1], 0, ${MARKER_BYTES - 1}) == ARGV[3] then
  redis.call('SETRANGE', KEYS[1], 0, ARGV[1])
end
${CHECK}`;

/** Deletes a shard if it belongs to the same creation as the marker ARGV[1]. */
export const REMOVE = `${MARKER}
if marker:sub(1, ${OWNER_BYTES}) == ARGV[1]:sub(1, ${OWNER_BYTES}) then redis.call('DEL', KEYS[1]) end
return 1`;

/**
 * If the head is ARGV[1], replaces it with ARGV[2]; an empty string stands for no head. Returns the head as it is
 * now. Deleting first lets a filter be dropped from a server that is out of memory.
 */
export const SWAP_HEAD = `local head = redis.call('GETRANGE', KEYS[1], 0, 8191)
if head == '' and redis.call('EXISTS', KEYS[1]) == 1 then return '?' end
if head ~= ARGV[1] or head == ARGV[2] then return head end
if head ~= '' then redis.call('DEL', KEYS[1]) end
if ARGV[2] ~= '' then redis.call('SET', KEYS[1], ARGV[2]) end
return ARGV[2]`;
