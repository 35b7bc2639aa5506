/**
 * Serves an agent to web applications: AG-UI over server-sent events.
 *
 * @packageDocumentation
 */

export type { Authorization, Handler, HandlerOptions } from "../../core/entries/http.ts";
export { createHandler } from "./handler.ts";
export { nodeListener } from "./node-listener.ts";
