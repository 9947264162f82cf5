// Calls, objects, typed arrays, sorting, JSON, regular expressions and big integers.
/** @type {(n: number) => number} */
const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));

const sieve = new Uint8Array(300000);
let primes = 0;
for (let i = 2; i < sieve.length; i++) {
  if (sieve[i]) continue;
  primes++;
  for (let j = i * i; j < sieve.length; j += i) sieve[j] = 1;
}

let seed = 1;
const rows = Array.from({ length: 15000 }, (_, id) => {
  seed = (seed * 48271) % 2147483647;
  return { id, name: seed.toString(36), score: Math.sqrt(seed) };
});
rows.sort((a, b) => a.score - b.score);
const json = JSON.stringify(rows);
const groups = new Map();
for (const { name } of JSON.parse(json)) groups.set(name[0], (groups.get(name[0]) ?? 0) + 1);

let factorial = 1n;
for (let i = 1n; i <= 2000n; i++) factorial *= i;

[fib(27), primes, groups.size, json.match(/[a-f]\d+[g-z]/g).length, factorial % 1000000007n].join(" ");
