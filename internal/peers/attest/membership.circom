// The same statement as Ambit's circuit, on circomlib's Poseidon.
pragma circom 2.0.0;

include "circomlib/circuits/poseidon.circom";

template Membership(depth) {
    signal input epoch, binding;
    signal input principalId, nonce, siblings[depth], isRight[depth];
    signal output commitmentRoot, nullifier;

    signal node[depth + 1], swap[depth];
    signal secret <== Poseidon(2)([principalId, nonce]);
    node[0] <== Poseidon(2)([secret, 0]);
    for (var i = 0; i < depth; i++) {
        isRight[i] * (1 - isRight[i]) === 0;
        swap[i] <== isRight[i] * (siblings[i] - node[i]);
        node[i + 1] <== Poseidon(2)([node[i] + swap[i], siblings[i] - swap[i]]);
    }
    commitmentRoot <== node[depth];
    nullifier <== Poseidon(2)([secret, epoch]);
    signal bound <== binding * binding;
}

component main {public [epoch, binding]} = Membership(20);
