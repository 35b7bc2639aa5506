import { realpathSync } from "node:fs";
import type { SessionOptions } from "../../index.ts";
import { lookUp } from "../../support/json.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { Channel, type Stdio } from "../kit/stdio.ts";
import { Agent } from "./agent.ts";
import { Client } from "./client.ts";
import { asRequestError } from "./requests.ts";

/** Is an ACP agent for one client. Resolves once the client has left and every session is closed. */
export async function serveAcp(options: SessionOptions, stdio: Stdio, { clientMcp = false } = {}): Promise<void> {
  const channel = new Channel(stdio);
  const peer: RpcPeer = new RpcPeer(channel.ended, {
    onRequest: (method, params, signal) =>
      lookUp(agent.methods, method)?.(params, signal).catch((error: unknown) => {
        throw asRequestError(error, stdio.reword);
      }),
    onNotification(method, params) {
      if (method === "session/cancel") agent.cancel(params.sessionId);
      else if (method === "$/cancel_request") peer.withdraw(params.requestId);
    },
  });
  const cwd = realpathSync(options.cwd ?? ".");
  const agent = new Agent({ ...options, cwd }, new Client(peer, channel, stdio), clientMcp);
  peer.connect(channel.send);
  await channel.read((frame) => peer.receive(frame));
  await agent.close();
}
