import { BlockList, isIP } from "node:net";
import { wildcard } from "../policy/rule.ts";

export interface Address {
  /** In its one canonical spelling, an IPv6 address without brackets. */
  host: string;
  /** Absent for any port. */
  port: number | undefined;
}

/** This machine, and the link-local range in which clouds serve their credentials. */
const LOCAL = new BlockList();
LOCAL.addSubnet("127.0.0.0", 8);
LOCAL.addSubnet("0.0.0.0", 8);
LOCAL.addSubnet("169.254.0.0", 16);
LOCAL.addSubnet("::", 127, "ipv6");
LOCAL.addSubnet("fe80::", 10, "ipv6");

export const isLocalAddress = (ip: string): boolean =>
  isIP(ip) > 0 && LOCAL.check(ip, isIP(ip) === 6 ? "ipv6" : "ipv4");
export const isLoopback = (host: string): boolean => /^(localhost|127\.[\d.]+|::1)$/.test(host);
export const shown = ({ host, port }: Address): string =>
  `${isIP(host) === 6 ? `[${host}]` : host}${port === undefined ? "" : `:${port}`}`;

/** Reads `host` or `host:port`. */
export function parseAddress(text: string): Address | undefined {
  const [, name, digits] = /^([^\s/:@?#\\%]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (name === undefined || !URL.canParse(`http://${name}`) || port === 0 || (port ?? 0) > 65_535) return undefined;
  const host = new URL(`http://${name}`).hostname.replace(/^\[|[\].]$/g, "");
  return /^[\w.:*-]+$/.test(host) ? { host, port } : undefined;
}

export function addressOfUrl(text: string): Address | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol)) return undefined;
  return parseAddress(`${url.hostname}:${url.port || (url.protocol === "http:" ? 80 : 443)}`);
}

/** What is wrong with an entry of `hosts`, if anything. */
export function hostProblem(text: string): string | undefined {
  const address = parseAddress(text);
  if (address === undefined || !/^(\*$|(\*\.)?[^*]+$)/.test(address.host))
    return `"${text}" is not a host. Write example.com, *.example.com or example.com:443, with no scheme or path.`;
  const needsPort = isLoopback(address.host) && address.port === undefined;
  return needsPort
    ? `"${text}" needs its port, as in ${text}:5432. Without a port, commands could reach the agent's own servers.`
    : undefined;
}

/** A wildcard never covers this machine, and `localhost` is the same as 127.0.0.1. */
export function isListed(list: readonly Address[], { host, port }: Address): boolean {
  const same = (name: string): string => (name === "localhost" ? "127.0.0.1" : name);
  const isLocal = isLoopback(host) || isLocalAddress(host) || host.endsWith(".localhost");
  return list.some(
    (one) => (one.port ?? port) === port && (isLocal ? same(one.host) === same(host) : wildcard(one.host, host)),
  );
}
