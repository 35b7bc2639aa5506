/** Changes to the sandbox's default limits. A relative path starts at `cwd`, and `~` is the home directory. */
export interface Sandbox {
  /** More directories that are writable in every mode. A missing directory is created. Default: none. */
  write?: readonly string[] | undefined;
  /** More files and directories that may not be read. Default: none. */
  denyRead?: readonly string[] | undefined;
  /**
   * The allowlist of hosts, such as `example.com`, `*.example.com` or `example.com:443`. A loopback address needs its
   * port. Default: no network.
   */
  hosts?: readonly string[] | undefined;
  /** Environment variables that commands receive although they are named like secrets. Default: none. */
  passEnv?: readonly string[] | undefined;
}

/** The result of {@link checkSandbox}. */
export interface SandboxSupport {
  /** Whether a command ran in the sandbox. */
  works: boolean;
  /** Why the sandbox does not work on this machine, and how to fix that. */
  problem?: string | undefined;
}
