process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  require("node:fs").writeSync(1, `\n${(user + system) / 1000}\n`);
});
