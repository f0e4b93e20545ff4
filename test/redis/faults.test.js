// Lost replies, restarts, eviction, slot migration and failover.

import { connect, createServer } from "node:net";
import { RedisDedupeError, RedisFilter } from "bloomery/redis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { filterError } from "../support/expect.js";
import { countOnes, integers, named } from "../support/keys.js";
import { CLIENTS, HOST, listen, NodeCluster, until } from "./servers.js";
import {
  connectForTest,
  expectSameFilter,
  localWith,
  REDIS,
  shardKey,
  startForTest,
  THREE_SHARDS,
  VALKEY,
} from "./setups.js";

const CLIENT_NAMES = Object.keys(CLIENTS);

/** Stands before `node`. Set `lose` to "request" or "reply", and it cuts the connection at the next script. */
async function startProxy(node, faults) {
  const sockets = new Set();
  const proxy = createServer((near) => {
    const far = connect(node.port, HOST);
    let isDoomed = false;
    const cut = () => {
      near.destroy();
      far.destroy();
    };
    for (const socket of [near, far]) sockets.add(socket.on("error", cut).on("close", cut));
    near.on("data", (data) => {
      const lose = /evalsha/i.test(data.toString("latin1", 0, 40)) && faults.lose;
      if (lose) faults.lose = undefined;
      isDoomed ||= lose === "reply";
      if (lose === "request") cut();
      else far.write(data);
    });
    far.on("data", async (data) => {
      if (!isDoomed) return near.write(data);
      await faults.beforeCut?.();
      cut();
    });
  });
  onTestFinished(() => {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  });
  return listen(proxy);
}

/** A client that reaches each node through a proxy. */
async function connectThroughProxies(clientName, server, faults) {
  const map = {};
  for (const node of server.nodes) map[`${HOST}:${node.port}`] = { host: HOST, port: await startProxy(node, faults) };
  const { port } = Object.values(map)[0];
  const options = server.isCluster ? { natMap: map, nodeAddressMap: map } : {};
  return connectForTest(clientName, { port, isCluster: server.isCluster }, options);
}

const recovered = (filter) => until(() => filter.stats().catch(() => false), "the client has recovered");

async function checkLostReplies(clientName, server) {
  const faults = {};
  const options = { capacity: 100_000 };
  const filter = await RedisFilter.create(await connectThroughProxies(clientName, server, faults), clientName, options);
  await filter.addMany(named("cache the scripts", 1000));
  await filter.add("of both kinds");

  const flushScripts = () => Promise.all(server.nodes.map(({ admin }) => admin.script("FLUSH")));
  for (const [round, [count, beforeCut]] of [[10], [1000], [10, flushScripts]].entries()) {
    const items = named(`round ${round} `, count);
    Object.assign(faults, { lose: "reply", beforeCut });
    const error = await filter.dedupe(items).catch((error) => error);
    expect(error).toBeInstanceOf(RedisDedupeError);
    expect(error).toEqual(filterError("UNCERTAIN"));
    expect(error.mayBeNew).toEqual(items);
    await recovered(filter);
    expect(countOnes(await filter.hasMany(items))).toBe(count);
  }

  await filter.add("cache the script again");
  Object.assign(faults, { lose: "reply", beforeCut: undefined });
  await expect(filter.add("single")).rejects.toThrow(filterError("UNCERTAIN"));
  await recovered(filter);
  expect(await filter.add("single")).toBe(false);

  // Only ioredis sends again, and its answer stands when the first attempt never arrived.
  faults.lose = "request";
  const answer = await filter.add("unsent").catch(({ code }) => code);
  expect(answer).toBe(clientName === "ioredis" ? true : "UNCERTAIN");
}

describe.each([
  ["Redis", REDIS],
  ["Valkey", VALKEY],
])("%s", (_, program) => {
  describe.skipIf(!program).each(CLIENT_NAMES)("with %s", (clientName) => {
    test("a lost reply never drops an item silently", async () => {
      await checkLostReplies(clientName, await startForTest(program));
    });

    test("a restart keeps the filter with persistence, and is an error without", async () => {
      for (const appendonly of ["yes", "no"]) {
        const server = await startForTest(program, { appendonly, appendfsync: "always" });
        const filter = await RedisFilter.create(await connectForTest(clientName, server), "f", { capacity: 100_000 });
        await filter.addMany(integers(5000));
        await filter.add("last");
        await server.kill();
        await server.launch();
        const isBack = () => filter.has("last").catch(({ code }) => code === "SHARD_LOST");
        await until(isBack, "the client has reconnected");
        if (appendonly === "no") await expect(filter.has("last")).rejects.toThrow(filterError("SHARD_LOST"));
        else await expectSameFilter(filter, localWith({ capacity: 100_000 }, integers(5000), ["last"]));
      }
    });

    test("a shard that the server evicts is an error", async () => {
      const server = await startForTest(program, { "maxmemory-policy": "allkeys-lru" });
      const filter = await RedisFilter.create(await connectForTest(clientName, server), "f", THREE_SHARDS);
      await filter.addMany(integers(100));
      await server.admin.config("SET", "maxmemory", "3mb");
      await until(async () => !(await server.admin.info("stats")).includes("evicted_keys:0"), "a key is evicted");
      await expect(filter.hasMany(integers(100))).rejects.toThrow(filterError("SHARD_LOST"));
    });
  });
});

describe.skipIf(!REDIS)("a cluster", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await NodeCluster.start(REDIS);
  });
  afterAll(() => cluster?.stop());

  async function holderOf(key) {
    const held = await Promise.all(cluster.nodes.map(({ admin }) => admin.keys("*")));
    return cluster.nodes[held.findIndex((keys) => keys.includes(key))];
  }

  test.each(CLIENT_NAMES)("a lost reply never drops an item silently with %s", (clientName) =>
    checkLostReplies(clientName, cluster),
  );

  test("shards spread over all nodes, and take hardly more memory than their bits", async () => {
    const filter = await RedisFilter.create(await connectForTest("ioredis", cluster), "wide", { capacity: 2e7 });
    for (const { admin } of cluster.nodes) expect((await admin.keys("wide:*")).length).toBeGreaterThan(1);
    const key = shardKey("wide", 0);
    await filter.addMany(integers(100));
    expect(await (await holderOf(key)).admin.memory("USAGE", key)).toBeLessThan(2 ** 21 + 1000);
    await filter.drop();
  });

  test.each(CLIENT_NAMES)("every call works at each stage of a slot's migration with %s", async (clientName) => {
    const [name, options] = [`moving ${clientName}`, { capacity: 50_000 }];
    const filter = await RedisFilter.create(
      await connectForTest(clientName, cluster, { maxRedirections: 3 }),
      name,
      options,
    );
    const local = localWith(options);
    const key = shardKey(name, 0);
    const source = await holderOf(key);
    const target = cluster.nodes.find((node) => node !== source);
    const slot = await source.admin.cluster("KEYSLOT", key);
    const stages = [
      async () => {
        await target.admin.cluster("SETSLOT", slot, "IMPORTING", source.id);
        await source.admin.cluster("SETSLOT", slot, "MIGRATING", target.id);
      },
      () => source.admin.migrate(HOST, target.port, key, 0, 20_000),
      async () => {
        for (const { admin } of [target, ...cluster.nodes]) await admin.cluster("SETSLOT", slot, "NODE", target.id);
      },
    ];
    for (const [stage, advance] of stages.entries()) {
      await advance();
      // Old keys alone: a redirection must not be taken for a lost reply.
      for (const keys of [named(`few ${stage}`, 10), named(`few ${stage}`, 10), named(`many ${stage}`, 1000)]) {
        expect(await filter.dedupe(keys)).toEqual(local.dedupe(keys));
      }
      const offline = localWith(options, named(`merged ${stage}`, 500));
      await filter.merge(offline);
      local.merge(offline);
      await expectSameFilter(filter, local);
    }
    expect(await holderOf(key)).toBe(target);
  });

  test("a replica takes over from a primary that is killed", async () => {
    const filters = [];
    for (const clientName of CLIENT_NAMES) {
      filters.push(await RedisFilter.create(await connectForTest(clientName, cluster), "kept", THREE_SHARDS));
    }
    const primary = await holderOf(shardKey("kept", 0));
    const replica = await cluster.addNode(REDIS);
    await cluster.meet();
    await until(() => replica.admin.cluster("REPLICATE", primary.id).catch(() => false), "it knows its primary");
    await until(async () => (await replica.admin.info("replication")).includes("link_status:up"), "it is in step");
    await filters[0].addMany(integers(40_000));
    await filters[1].addMany(named("k", 100));
    const offsetOf = async ({ admin }) => Number(/master_repl_offset:(\d+)/.exec(await admin.info("replication"))[1]);
    const written = await offsetOf(primary);
    await until(async () => (await offsetOf(replica)) >= written, "the writes are replicated");

    await primary.kill();
    await replica.admin.cluster("FAILOVER", "TAKEOVER");
    const local = localWith(THREE_SHARDS, integers(40_000), named("k", 100));
    for (const [at, filter] of filters.entries()) {
      await recovered(filter);
      const keys = named(`after ${at}`, 100);
      expect(await filter.addMany(keys)).toBe(local.addMany(keys));
      await expectSameFilter(filter, local);
    }
  });
});
