#!/bin/sh
# primes.sh FIRST LAST counts the primes in that range.
set -eu
count=$(seq "$1" "$2" | factor | awk 'NF == 2' | wc -l)
echo "$count primes from $1 to $2"
