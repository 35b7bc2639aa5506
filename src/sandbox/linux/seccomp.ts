// A read-only mount does not stop a connection to a socket file, such as Docker's. So a filter refuses such sockets.

const CALLS = {
  x64: { audit: 0xc000003e, socket: 41, socketpair: 53, ioctl: 16, keys: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, socket: 198, socketpair: 199, ioctl: 29, keys: [217, 218, 219] },
};
/** Its requests open sockets with no call that a filter sees. */
const IO_URING_SETUP = 425;
/** On x64, the calls of the x32 interface begin here. */
const OTHER_INTERFACE = 0x40000000;
const [AF_INET, AF_INET6, AF_NETLINK, SOCK_STREAM, SOCK_SEQPACKET] = [2, 10, 16, 1, 5];
/** These type into a terminal. */
const [TIOCSTI, TIOCLINUX] = [0x5412, 0x541c];

type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const argument = (index: number): Instruction => load(16 + 8 * index);
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const EPERM: Instruction = [0x06, 0, 0, 0x00050001];
const ENOSYS: Instruction = [0x06, 0, 0, 0x00050026];
const when = (value: number, ...then: Instruction[]): Instruction[] => [[0x15, 0, then.length, value], ...then];
const each = (values: number[], then: Instruction): Instruction[] => values.flatMap((value) => when(value, then));

/** The filter as classic BPF, or nothing for a processor whose calls are not known. */
export function seccompFilter(): Buffer | undefined {
  if (process.arch !== "x64" && process.arch !== "arm64") return undefined;
  const { audit, socket, socketpair, ioctl, keys } = CALLS[process.arch];
  const program: Instruction[] = [
    load(4),
    [0x15, 1, 0, audit],
    ENOSYS,
    load(0),
    [0x35, 0, 1, OTHER_INTERFACE],
    ENOSYS,
    ...each([IO_URING_SETUP, ...keys], ENOSYS),
    ...when(socket, argument(0), ...each([AF_INET, AF_INET6, AF_NETLINK], ALLOW), EPERM),
    // One of a pair of datagram sockets can still be pointed at a file.
    ...when(socketpair, argument(1), [0x54, 0, 0, 0xf], ...each([SOCK_STREAM, SOCK_SEQPACKET], ALLOW), EPERM),
    ...when(ioctl, argument(1), ...each([TIOCSTI, TIOCLINUX], EPERM)),
    ALLOW,
  ];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, ifTrue, ifFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([ifTrue, ifFalse], 8 * index + 2);
    bytes.writeUInt32LE(value, 8 * index + 4);
  }
  return bytes;
}
