// The one way out of a sandbox's network. The sockets listen inside the sandbox, and this process serves them.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { request as secureRequest } from "node:https";
import { connect, isIP, type Server, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import type { Environment } from "../process/environment.ts";
import { messageOf } from "../support/errors.ts";
import { type Address, addressOfUrl, isListed, isLocalAddress, isLoopback, parseAddress, shown } from "./hosts.ts";

class Refusal extends Error {}

export interface ProxyRules {
  hosts: readonly Address[];
  /** Its proxy variables name the proxy that the machine itself must go through. */
  env: Environment;
  /** Is told of an address that is not listed, and returns the reply's text. */
  onRefusal(address: Address): string;
}

export class SandboxProxy {
  readonly #rules: ProxyRules;
  readonly #sockets = new Set<Duplex>();
  readonly #listeners: Server[] = [];
  #isClosed = false;

  constructor(rules: ProxyRules) {
    this.#rules = rules;
  }

  /** Speaks the protocol of an HTTP proxy on a listener. */
  serve(listener: Server): void {
    const server = createServer((incoming, reply) => void this.#relay(incoming, reply));
    server.on("connect", ({ url = "" }: IncomingMessage, client: Duplex, head: Buffer) => {
      this.#reach(parseAddress(url), "https").then(
        (remote) => {
          client.write("HTTP/1.1 200 OK\r\n\r\n");
          remote.write(head);
          join(client, remote);
        },
        (error) => client.end(`HTTP/1.1 ${statusOf(error)} Stopped by the sandbox\r\n\r\n${messageOf(error)}\n`),
      );
    });
    this.#accept(listener, (client) => server.emit("connection", client));
  }

  /** Carries any protocol from a listener to one port of this machine. */
  forward(listener: Server, { host, port = 0 }: Address): void {
    this.#accept(listener, (client) => join(client, this.#kept(connect({ host, port, allowHalfOpen: true }))));
  }

  close(): void {
    this.#isClosed = true;
    for (const listener of this.#listeners) listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #accept(listener: Server, handle: (client: Socket) => void): void {
    this.#listeners.push(listener);
    listener.on("error", () => {});
    listener.on("connection", (client) => handle(this.#kept(Object.assign(client, { allowHalfOpen: true }))));
  }

  #kept<Kind extends Duplex>(socket: Kind): Kind {
    this.#sockets.add(socket);
    socket.on("error", () => {}).once("close", () => this.#sockets.delete(socket));
    if (this.#isClosed) socket.destroy();
    return socket;
  }

  async #relay(incoming: IncomingMessage, reply: ServerResponse): Promise<void> {
    try {
      const { url = "", method } = incoming;
      const address = url.startsWith("http:") ? addressOfUrl(url) : undefined;
      const upstream = address && isListed(this.#rules.hosts, address) ? this.#upstreamOf(address, "http") : undefined;
      const remote = upstream ? undefined : await this.#reach(address, "http");
      const { host, pathname, search } = new URL(url);
      const { "proxy-authorization": _own, "proxy-connection": _kept, ...given } = incoming.headers;
      const headers = { ...given, host, connection: "close" };
      const outgoing = upstream
        ? requestThrough(upstream, { method, path: `http://${host}${pathname}${search}`, headers })
        : request({ method, path: pathname + search, headers, createConnection: () => remote });
      outgoing.once("socket", (socket) => this.#kept(socket));
      pipeline(incoming, outgoing, () => {});
      const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
      pipeline(answer, reply.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
    } catch (error) {
      reply.writeHead(statusOf(error), { "content-type": "text/plain" }).end(`${messageOf(error)}\n`);
    }
  }

  async #reach(address: Address | undefined, scheme: string): Promise<Duplex> {
    if (address?.port === undefined) throw new Refusal("The sandbox's proxy takes CONNECT and http:// requests.");
    if (!isListed(this.#rules.hosts, address)) throw new Refusal(this.#rules.onRefusal(address));
    const upstream = this.#upstreamOf(address, scheme);
    if (upstream !== undefined) {
      const tunnel = requestThrough(upstream, {
        method: "CONNECT",
        path: shown(address),
        headers: { host: shown(address) },
      });
      tunnel.once("socket", (socket) => this.#kept(socket)).end();
      const [{ statusCode }, socket, head] = (await once(tunnel, "connect")) as [IncomingMessage, Duplex, Buffer];
      if (statusCode !== 200) throw new Error(`This machine's own proxy answered with HTTP ${statusCode}.`);
      socket.unshift(head);
      return socket;
    }
    const found = await lookup(address.host, { all: true });
    // Whoever runs a listed name's DNS could otherwise point it at this machine.
    if (!isIP(address.host) && !isLoopback(address.host) && found.some((one) => isLocalAddress(one.address)))
      throw new Refusal(
        `The sandbox does not reach ${address.host}: the name leads to this machine. Add its IP address and port to the allowed hosts.`,
      );
    const { host, port } = address;
    const checked = { autoSelectFamily: true, lookup: (_host: string, _how: unknown, done: Done) => done(null, found) };
    const socket = this.#kept(connect({ host, port, allowHalfOpen: true, ...checked }));
    await once(socket, "connect");
    return socket;
  }

  #upstreamOf({ host }: Address, scheme: string): URL | undefined {
    const read = (name: string): string => this.#rules.env[name] || this.#rules.env[name.toUpperCase()] || "";
    const direct = read("no_proxy")
      .split(/[\s,]+/)
      .map((entry) => entry.replace(/^\*?\.|:\d+$/g, "").toLowerCase());
    const proxy = read(`${scheme}_proxy`);
    if (!proxy || isLoopback(host) || direct.some((one) => one === "*" || `.${host}`.endsWith(`.${one}`)))
      return undefined;
    const url = proxy.includes("://") ? proxy : `http://${proxy}`;
    // The address is not quoted, since it may hold a password.
    if (addressOfUrl(url) === undefined) throw new Error(`This machine's ${scheme}_proxy is no http or https URL.`);
    return new URL(url);
  }
}

type Done = (error: null, found: { address: string; family: number }[]) => void;

const statusOf = (error: unknown): number => (error instanceof Refusal ? 403 : 502);

function join(a: Duplex, b: Duplex): void {
  pipeline(a, b, a, () => {});
}

function requestThrough(
  { protocol, origin, username, password }: URL,
  { headers, ...options }: { method: string | undefined; path: string; headers: object },
): ReturnType<typeof request> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const authorization = username && { "proxy-authorization": `Basic ${login}` };
  const send = protocol === "https:" ? secureRequest : request;
  return send(origin, { ...options, agent: false, headers: { ...headers, ...authorization } });
}
