/** Whether this is `npm run test:full`, which also repeats on every agent what is written above the drivers. */
export const FULL = process.env.REINS_FULL === "1";

/** Every agent or case in a full run, and otherwise the first. */
export const onEach = (...all) => (FULL ? all : all.slice(0, 1));
