#!/bin/bash
# Builds the peer's circuit and keys in the user's cache folder. Takes a few minutes, once.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ambit/snarkjs
mkdir -p "$cache"
cd "$cache"
cp "$source"/{package.json,package-lock.json,membership.circom} .
npm ci --no-audit --no-fund
PATH=$cache/node_modules/.bin:$PATH

circom2 membership.circom --O2 --r1cs --wasm -l node_modules
snarkjs powersoftau new bn128 13 empty.ptau
snarkjs powersoftau contribute empty.ptau contributed.ptau -e=benchmark
snarkjs powersoftau prepare phase2 contributed.ptau prepared.ptau
snarkjs groth16 setup membership.r1cs prepared.ptau empty.zkey
snarkjs zkey contribute empty.zkey proving.zkey -e=benchmark
snarkjs zkey export verificationkey proving.zkey verifying.json
