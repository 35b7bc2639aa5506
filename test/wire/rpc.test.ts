import { expect, test, vi } from "vitest";
import { ReinsError } from "../../src/index.ts";
import { openEndpoint } from "../../src/wire/endpoint.ts";
import { RpcPeer } from "../../src/wire/rpc.ts";

function peer(onRequest = () => undefined) {
  const [sent, ended] = [[], new AbortController()];
  const rpc = new RpcPeer(ended.signal, { onRequest, onNotification: () => {} });
  rpc.connect((frame) => sent.push(frame));
  return { rpc, sent, ended };
}

test("matches replies by id, and does not take the agent's request for one", async () => {
  const { rpc, sent } = peer(async () => ({ ok: true }));
  const [first, second] = [rpc.request("a", {}), rpc.request("b", {})];
  rpc.receive({ id: sent[0].id, method: "collides" });
  rpc.receive({ id: sent[1].id, error: { code: 7, message: "No" } });
  rpc.receive({ id: sent[0].id, result: { n: 1 } });
  await expect(second).rejects.toMatchObject({ code: 7, message: "No" });
  expect(await first).toEqual({ n: 1 });
  await vi.waitFor(() => expect(sent.at(-1)).toMatchObject({ id: sent[0].id, result: { ok: true } }));
});

test("a request times out, and fails when the agent ends", async () => {
  const { rpc, ended } = peer();
  await expect(rpc.request("slow", {}, 5)).rejects.toMatchObject({ code: "timeout" });
  const waiting = rpc.request("cut", {});
  ended.abort(new ReinsError("agent_crashed", "Gone"));
  await expect(waiting).rejects.toMatchObject({ code: "agent_crashed" });
  await expect(rpc.request("late", {})).rejects.toMatchObject({ code: "agent_crashed" });
});

test("an unknown method and a handler that throws each get one error reply", async () => {
  const { rpc, sent } = peer((method) => (method === "throws" ? Promise.reject(new Error("Broke")) : undefined));
  rpc.receive({ id: 0, method: "unknown" });
  rpc.receive({ id: 1, method: "throws" });
  await vi.waitFor(() =>
    expect(sent).toMatchObject([
      { id: 0, error: { code: -32601 } },
      { id: 1, error: { message: "Broke" } },
    ]),
  );
});

test("a private endpoint answers only to its secret", async () => {
  const handler = vi.fn(async ({ body }) => body);
  const { url, token, close } = await openEndpoint(handler);
  const post = (authorization) => fetch(url, { method: "POST", headers: { authorization }, body: '{"a":1}' });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect([(await post("")).status, (await post(`Bearer ${"x".repeat(token.length)}`)).status]).toEqual([403, 403]);
  expect(handler).not.toHaveBeenCalled();
  expect(await (await post(`Bearer ${token}`)).json()).toEqual({ a: 1 });
  await close();
});
