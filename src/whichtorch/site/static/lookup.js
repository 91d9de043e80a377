// Answers, read from TABLES. No rule lives here: picker_verdicts.py and picker_offers.py describe the tables.
// A machine is {capability, driver, platform, python}. An empty driver or Python is one that is not known.
"use strict";

/** Compares only as many parts as the driver has: 525.60 reaches 525.60.13. */
function reaches(driver, step) {
  const wanted = step.split(".").map(Number);
  const differences = driver.split(".").map((part, index) => Number(part) - (wanted[index] ?? 0));
  return (differences.find(Boolean) ?? 0) >= 0;
}

function driverIndex(driver) {
  if (!driver) return 0;
  const isFull = driver.includes(".");
  return TABLES.drivers.findLastIndex(
    (step) => step && step.includes(".") === isFull && reaches(driver, step),
  );
}

function pythonIndex(python) {
  return TABLES.pythons.indexOf(python || null);
}

function lookUpVerdict(machine, torch, chosenCuda) {
  const targets = TABLES.platforms[machine.platform].targets[torch];
  const [wheelRow, hardware, cudaIndex, build] = targets[TABLES.cudas.indexOf(chosenCuda || null)];
  const [hardwareRow, constant, drivers] = TABLES.hardware[hardware][machine.capability];
  const [onWheel, wheelKind] = TABLES.halves[TABLES.rows[wheelRow][pythonIndex(machine.python)]];
  const [onDriver, hardwareKind] = TABLES.halves[TABLES.rows[hardwareRow][driverIndex(machine.driver)]];
  const [verdict, causes, symptom] = TABLES.outcomes[TABLES.joined[wheelKind][hardwareKind]];

  const cuda = TABLES.cudas[cudaIndex];
  const values = { torch, cuda, driver: machine.driver, python: machine.python };
  const findings = [...onWheel, ...constant, ...onDriver].map((index) => {
    const [effect, text] = TABLES.findings[index];
    return {
      effect,
      fact: TABLES.texts[text].replace(/\{(torch|cuda|driver|python)\}/g, (_, name) => values[name]),
    };
  });
  const about = { torch, cuda, build: TABLES.builds[build] };
  return { ...about, verdict, causes, symptom, findings, drivers: TABLES.texts[drivers] };
}

function adviceFor(machine) {
  const classes = TABLES.rows[TABLES.platforms[machine.platform].classes[machine.capability]];
  const byPython = TABLES.classes[classes[driverIndex(machine.driver)]];
  const [best, newestStable, fixes] = TABLES.advice[byPython[pythonIndex(machine.python)]];
  return { best, newestStable, fixes };
}

/** An offer's commands, with its own verdict on this machine. */
function offerOn(machine, index) {
  if (index === null) return null;
  const { torch, build, install, replace } = TABLES.offers[index];
  return { index, install, replace, ...lookUpVerdict(machine, torch, TABLES.builds[build].cuda) };
}

function lookUpBest(machine) {
  return offerOn(machine, adviceFor(machine).best);
}

function lookUpNewestStable(machine) {
  return offerOn(machine, adviceFor(machine).newestStable);
}

function releaseIndex(torch) {
  return TABLES.releases.findIndex((versions) => versions.includes(torch));
}

function lookUpFix(machine, checked) {
  const release = releaseIndex(checked.torch);
  const byVersion = TABLES.fixes[adviceFor(machine).fixes[release]];
  const [ifFails, ifLimited] = byVersion[TABLES.releases[release].indexOf(checked.torch)];
  return offerOn(machine, { fails: ifFails, "runs-with-limits": ifLimited }[checked.verdict] ?? null);
}

/** The verdicts on the released builds that are newer than the best. */
function lookUpNewer(machine, best) {
  return TABLES.builds
    .filter((build) => build.out && releaseIndex(build.release) < releaseIndex(best.torch))
    .map((build) => lookUpVerdict(machine, build.release, build.cuda));
}
