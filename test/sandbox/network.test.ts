import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { hostProblem, isListed, parseAddress, shown } from "../../src/sandbox/hosts.ts";
import { scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";
import { sandboxed, withSandbox, witness } from "../support/sandbox.ts";

const node = (code) => `'${process.execPath}' -e '${code}'`;
async function listening(server, ...where) {
  await once(server.listen(...where), "listening");
  onTestFinished(() => void server.close());
  return server.address();
}

test.each([
  ["Example.COM.", "example.com:443", true],
  ["example.com", "www.example.com:443", false],
  ["*.example.com", "a.b.example.com:80", true],
  ["*.example.com", "badexample.com:80", false],
  ["example.com:443", "example.com:22", false],
  ["localhost:5432", "127.0.0.1:5432", true],
  ["*", "example.com:443", true],
  ["*", "2130706433:80", false],
  ["*", "[::ffff:127.0.0.1]:80", false],
  ["*", "169.254.1.1:80", false],
])("the entry %s covers %s: %s", (entry, address, covers) => {
  expect([hostProblem(entry), isListed([parseAddress(entry)], parseAddress(address))]).toEqual([undefined, covers]);
});

test("an address is printable, and reads the same when it is read again", async () => {
  const texts = fc.oneof(
    fc.domain(),
    fc.ipV4(),
    fc.ipV6().map((ip) => `[${ip}]`),
    fc.string({ unit: "binary" }),
  );
  await holds(
    fc.property(texts, fc.constantFrom("", ":1", ":443", ":0", ":99999"), (host, port) => {
      const address = parseAddress(host + port);
      if (address?.host.endsWith(".") === false)
        expect([parseAddress(shown(address)), /^[!-~]+$/.test(shown(address))]).toEqual([address, true]);
    }),
  );
});

withSandbox("a listed port takes any protocol, also one that half closes", async () => {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    let heard = "";
    socket.on("data", (text) => (heard += text)).on("end", () => socket.end(`heard ${heard}`));
  });
  const { port } = await listening(server, 0, "127.0.0.1");
  const { run } = await sandboxed({ sandbox: { hosts: [`localhost:${port}`, `127.0.0.1:${port}`] } });
  expect(await run(node(`net.connect(${port}, "127.0.0.1").end("ping").pipe(process.stdout)`))).toBe("heard ping");
});

withSandbox("the proxy serves listed hosts, and tells the model and the user of the others", async () => {
  const [listed, unlisted] = [await witness(onTestFinished), await witness(onTestFinished)];
  const { run, turn } = await sandboxed({ sandbox: { hosts: [listed.host] } });
  const curl = "curl -s --noproxy ''";
  expect(await run(`${curl} ${listed.url}/plain; ${curl} -p ${listed.url}/tunnel`)).toBe("servedserved");
  const { result, of } = await turn(
    `${curl} -p ${unlisted.url}`,
    `${curl} ${unlisted.url}`,
    `curl -sS ${unlisted.url}`,
  );
  for (const { output } of of("tool_result")) expect(output).toContain("--sandbox-host");
  expect([listed.seen, unlisted.seen, result.warnings]).toEqual([
    ["plain", "tunnel"],
    [],
    [expect.stringContaining(`stopped a connection to ${unlisted.host}`), expect.stringContaining("may have stopped")],
  ]);
});

withSandbox("a listed name goes through the machine's own proxy, whose password no command sees", async () => {
  const seen = [];
  const note = ({ url, headers }) => seen.push(`${url} ${atob(headers["proxy-authorization"].slice(6))}`);
  const upstream = createHttpServer((request, reply) => note(request) && reply.end("plain "));
  upstream.on("connect", (request, socket) => {
    note(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.0 200 OK\r\n\r\ntunnel"));
  });
  const proxy = `http://me:a-secret@127.0.0.1:${(await listening(upstream, 0, "127.0.0.1")).port}`;
  const { run } = await sandboxed({
    sandbox: { hosts: ["*.example.test"] },
    env: { HTTP_PROXY: proxy, https_proxy: proxy },
  });
  const line =
    "curl -s http://a.example.test/x; curl -sp http://b.example.test; env | grep secret; curl -s http://example.invalid >/dev/null";
  expect(await run(line)).toMatch(/^plain tunnel\[sandbox\] The sandbox stopped a connection to example\.invalid:80/);
  expect(seen).toEqual(["http://a.example.test/x me:a-secret", "b.example.test:80 me:a-secret"]);
});

withSandbox("a socket file cannot be reached, and pipes between processes work", async () => {
  const root = scratch();
  let connections = 0;
  await listening(
    createServer((socket) => socket.end(`${++connections}`)),
    `${root}/socket`,
  );
  const { run } = await sandboxed({ root });
  expect([await run(node(`net.connect("${root}/socket")`)), connections]).toEqual([
    expect.stringContaining("EPERM"),
    0,
  ]);
  expect(await run(node('process.stdout.write(child_process.execSync("echo piped"))'))).toBe("piped\n");
});

withSandbox("web_fetch is held to the hosts, and gains no reach by them", async () => {
  const fetching = (url) => ({ tool: { name: "web_fetch", input: { url } }, result: { output: "" } });
  const { turn, session } = await sandboxed({ sandbox: { hosts: ["example.test"] } });
  const denials = async () =>
    (
      await turn(fetching("https://example.test/a"), fetching("https://other.test/"), fetching("file:///etc"))
    ).result.denials.map(({ by }) => by);
  expect(await denials()).toEqual(["rule", "rule"]);
  await session.setMode("edit");
  expect(await denials()).toEqual(["unattended", "rule", "rule"]);
});
