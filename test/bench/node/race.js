// Times contenders against each other, and prints the result.
//
// A contender is {name, step, goal}. step(worker) does some work and resolves to the number of
// things that it did. goal, for a rival, is {ratio, text}: what ours must reach against it.

export const WORKERS = 8;
export const TTL_SECONDS = 7 * 86400;
const ROUNDS = Number(process.env.ROUNDS ?? 25);
const ROUND_SECONDS = Number(process.env.ROUND_SECONDS ?? 0.5);

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

async function perSecond(contender, countStored) {
  const before = await countStored(contender);
  const start = performance.now();
  let done = 0;
  await Promise.all(
    Array.from({ length: WORKERS }, async (_, worker) => {
      while (performance.now() - start < ROUND_SECONDS * 1000) {
        const count = await contender.step(worker);
        done += count;
      }
    }),
  );
  const seconds = (performance.now() - start) / 1000;
  const stored = (await countStored(contender)) - before;
  if (stored !== done) throw new Error(`${contender.name} did ${done}, but stored ${stored}`);
  return done / seconds;
}

/** The first contender is ours. Each round starts with another, and the first only warms up. */
export async function race(unit, contenders, countStored) {
  const rates = contenders.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const i = (round + turn) % contenders.length;
      const rate = await perSecond(contenders[i], countStored);
      if (round > 0) rates[i].push(rate);
    }
  }

  const whole = (rate) => Math.round(rate).toLocaleString('en-US');
  console.log(`| | ${unit} per second | slowest to fastest round | ${contenders[0].name} against it | goal |`);
  console.log('|---|--:|--:|--:|---|');
  contenders.forEach(({ name, goal }, i) => {
    // The machine's speed drifts, so each round is compared with itself.
    const ratio = median(rates[0].map((ours, round) => ours / rates[i][round]));
    const range = `${whole(Math.min(...rates[i]))} to ${whole(Math.max(...rates[i]))}`;
    const verdict = goal
      ? `${ratio.toFixed(2)}x | ${goal.text}: ${ratio >= goal.ratio ? 'met' : 'missed'}`
      : '|';
    console.log(`| ${name} | ${whole(median(rates[i]))} | ${range} | ${verdict} |`);
  });
  console.log();
}
