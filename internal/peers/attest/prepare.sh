#!/bin/bash
# Usage: prepare.sh FOLDER DEPTH POWER
# Builds the peer's circuit of that depth, and keys for 2^POWER constraints. Depth 20 takes a few minutes.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
cache=$1 depth=$2 power=$3
mkdir -p "$cache"
cd "$cache"
cp "$source"/{package.json,package-lock.json} .
sed "s/Membership(20)/Membership($depth)/" "$source/membership.circom" >membership.circom
npm ci --no-audit --no-fund
PATH=$cache/node_modules/.bin:$PATH

circom2 membership.circom --O2 --r1cs --wasm -l node_modules
snarkjs powersoftau new bn128 "$power" empty.ptau
snarkjs powersoftau contribute empty.ptau contributed.ptau -e=benchmark
snarkjs powersoftau prepare phase2 contributed.ptau prepared.ptau
snarkjs groth16 setup membership.r1cs prepared.ptau empty.zkey
snarkjs zkey contribute empty.zkey proving.zkey -e=benchmark
snarkjs zkey export verificationkey proving.zkey verifying.json
