# Calls, blocks, hashes, strings, regular expressions, exceptions and big integers.
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

seed = 1
words = Array.new(20_000) { (seed = seed * 48_271 % 2_147_483_647).to_s(36) }
groups = words.sort.group_by { |word| word[0] }.transform_values(&:size)
matches = words.join(" ").scan(/[a-f]\d+[g-z]/).size
rescued = (1..200).count { |n| Integer("x#{n}") rescue true }
roots = (1..100_000).sum { |n| Math.sqrt(n) }

puts [fib(26), groups.size, matches, rescued, roots.round(3), (1..3000).inject(:*) % 1_000_000_007].join(" ")
$stdout.flush
