import type { Link } from "../driver/contract.ts";

/** A link that passes everything on to a live one. A recorder or a player replaces what it needs to. */
export class Relay implements Link {
  protected readonly live: Link;

  constructor(live: Link) {
    this.live = live;
  }

  get ended(): Promise<string> {
    return this.live.ended;
  }

  get stderr(): string {
    return this.live.stderr;
  }

  launch: Link["launch"] = (request, output) => this.live.launch(request, output);
  launchInTerminal: Link["launchInTerminal"] = (request) => this.live.launchInTerminal(request);
  serve: Link["serve"] = (handler) => this.live.serve(handler);
  http: Link["http"] = (request) => this.live.http(request);
  observe: Link["observe"] = (name, read) => this.live.observe(name, read);
  privateFile: Link["privateFile"] = (name, content) => this.live.privateFile(name, content);
  setPaused: Link["setPaused"] = (paused) => this.live.setPaused(paused);
  stop: Link["stop"] = () => this.live.stop();
}
