/** The text of a program that another process runs. scripts/build-embedded.mjs lists them. */
declare module "#embedded/*" {
  const text: string;
  export default text;
}
