import { isLeapYear } from "./calendar.js";

for (const [year, expected] of Object.entries({ 1900: false, 2000: true, 2023: false, 2024: true })) {
  const passed = isLeapYear(Number(year)) === expected;
  console.log(`${passed ? "pass" : "FAIL"}  ${year} is ${expected ? "" : "not "}a leap year`);
  if (!passed) process.exitCode = 1;
}
