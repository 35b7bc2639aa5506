// Every type that a session and a driver share. Begin with driver.ts and host.ts.
export type * from "./driver.ts";
export type * from "./events.ts";
export type * from "./host.ts";
export type * from "./link.ts";
export type * from "./offers.ts";
export type * from "./past/store.ts";
export type * from "./scripted.ts";
export type * from "./stored.ts";
export type * from "./tool-table.ts";
