// Package attest_test times attestation against snarkjs, on a circom circuit
// with the same statement and as many hashes.
package attest_test

import (
	"bufio"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startSnarkJS returns a maker of sides, which all run in one warm process.
func startSnarkJS(b *testing.B) func(work string) peers.Side {
	depth, power := "20", "13"
	if testing.Short() { // only to see that it runs
		depth, power = "1", "10"
	}
	node := exec.Command(testenv.Program(b, "node"), must(filepath.Abs("peer.cjs")), depth)
	node.Dir, node.Stderr = filepath.Join(must(os.UserCacheDir()), "ambit", "snarkjs-"+depth), os.Stderr
	if _, err := os.Stat(filepath.Join(node.Dir, "verifying.json")); err != nil {
		output, err := exec.CommandContext(b.Context(), "./prepare.sh", node.Dir, depth, power).CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	requests, answers := must(node.StdinPipe()), bufio.NewScanner(must(node.StdoutPipe()))
	require.NoError(b, node.Start())
	b.Cleanup(func() {
		require.NoError(b, requests.Close())
		require.NoError(b, node.Wait())
	})
	return func(work string) peers.Side {
		return peers.Side{Name: "snarkjs", Run: func(n int) {
			must(fmt.Fprintln(requests, work, n))
			if !answers.Scan() {
				panic("snarkjs stopped")
			}
		}}
	}
}

// Ambit's proving includes checking its own proof. Its verifying includes reading
// JSON, checking root, epoch and binding, and spending the nullifier in memory.
func BenchmarkAttestation(b *testing.B) {
	snarkjs, now := startSnarkJS(b), time.Now()
	key, secret := must(attest.Setup(b.Context())), must(attest.NewSecret("acme"))
	var tree attest.Tree
	require.NoError(b, tree.Add(secret.Commitment()))
	claim := attest.Claim{Secret: secret, Membership: must(tree.Membership(secret.Commitment())), Binding: attest.Binding{Verifier: "v", Presenter: "p", Session: "s"}}
	prove := func() attest.Attestation { return must(key.Prove(b.Context(), claim, now)) }
	issuers := attest.Issuers{"registry": {tree.Root()}}
	verify := func(document []byte) ([]string, error) {
		verifier := must(attest.NewVerifier(attest.VerifierConfig{Key: key.VerifyingKey(), Issuers: issuers, Store: store.NewMemory()}))
		return verifier.Verify(b.Context(), claim.Binding, now, must(attest.ParseAttestation(document)))
	}

	proof := prove()
	document := must(json.Marshal(proof))
	require.Equal(b, []string{"registry"}, must(verify(document)))
	proof.Nullifier = proof.Root
	_, err := verify(must(json.Marshal(proof)))
	require.ErrorIs(b, err, attest.ErrInvalidProof)

	b.Run("prove", func(b *testing.B) {
		peers.Compare(b, peers.Faster(6), peers.Each("ambit", func() { prove() }), snarkjs("prove"))
	})
	b.Run("verify", func(b *testing.B) {
		peers.Compare(b, peers.Faster(20), peers.Each("ambit", func() { must(verify(document)) }), snarkjs("verify"))
	})
}
