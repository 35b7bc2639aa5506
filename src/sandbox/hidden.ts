// The places and variables that every sandbox hides. docs/sandbox.md lists them, and a test compares the two.
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../process/environment.ts";

const words = (text: string): string[] => text.split(/\s+/);

export const HIDDEN = {
  /** In a home folder. */
  home: words(`.claude .claude.json .claude.json.backup .claudewheel .codex .copilot .gemini .pi .ssh .gnupg .aws .azure
    .kube .docker .npmrc .yarnrc.yml .pypirc .netrc .git-credentials .pgpass .vault-token .password-store .bash_history
    .zsh_history .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
    .terraform.d/credentials.tfrc.json .cache/huggingface/token .mozilla`),
  config: words("opencode github-copilot gh hub glab-cli gcloud git/credentials temporalio google-chrome chromium"),
  data: words("opencode keyrings reins"),
  state: words("opencode reins"),
  system: words("/run/secrets /run/user /etc/shadow /etc/ssl/private"),
  /** Each of these variables names a place. */
  named: words(`CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME PI_CODING_AGENT_DIR OPENCODE_CONFIG_DIR OPENCODE_CONFIG
    GH_CONFIG_DIR GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE
    KUBECONFIG DOCKER_CONFIG NPM_CONFIG_USERCONFIG`),
  /** These variables hold keys, though their names do not say so. */
  variables: words("ANTHROPIC_CUSTOM_HEADERS OPENCODE_CONFIG_CONTENT OPENCODE_AUTH_CONTENT COPILOT_PROVIDER_HEADERS"),
};

/** Inside the hidden places: the programs that agents put on their commands' PATH. */
export const SHOWN_AT_HOME = words(".claude/local .codex/packages .pi/agent/bin .local/share/opencode/bin");

/** In a home folder: what shells, git and agents load as they start. Codex starts a login shell outside the sandbox. */
export const START_UP = words(`.profile .bash_profile .bash_login .bash_logout .bashrc .bash_aliases .zshenv .zprofile
  .zshrc .zlogin .gitconfig .config/fish .config/git .config/opencode .cache/opencode .cache/copilot
  .local/share/claude .ssh`);

/** The agent's home folder, and that of the user who runs reins. */
export const homesOf = (home: string): string[] => [...new Set([home, homedir()])].filter(isAbsolute);

/** The hidden places by the agent's environment and by that of reins. They need not exist. */
export function hiddenPlaces(env: Environment, home: string): string[] {
  const given = (name: string): string[] => [env[name], process.env[name]].flatMap((one) => one?.split(":") ?? []);
  const within = (folders: string[], names: string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const homes = homesOf(home);
  const places = [
    ...within(homes, HIDDEN.home),
    ...within([...within(homes, [".config"]), ...given("XDG_CONFIG_HOME")], HIDDEN.config),
    ...within([...within(homes, [".local/share"]), ...given("XDG_DATA_HOME")], HIDDEN.data),
    ...within([...within(homes, [".local/state"]), ...given("XDG_STATE_HOME")], HIDDEN.state),
    ...within(given("GEMINI_CLI_HOME"), [".gemini"]),
    ...HIDDEN.system,
    ...HIDDEN.named.flatMap(given),
  ];
  return [...new Set(places.filter(isAbsolute))];
}
