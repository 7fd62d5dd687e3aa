// Package testenv finds what tests need from outside the module. A test that
// lacks something skips and says why, except in CI, where it fails.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Missing skips the test for want of something, or fails it in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}

// Root is the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "ambit")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside a checkout")
	return ""
}

// Shared is the path of a file or folder of other projects' data, which lives
// in ../shared, beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+name)
	}
	return path
}

// ReadShared reads the file that Shared names.
func ReadShared(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Shared(t, name))
	require.NoError(t, err)
	return data
}

// Program is the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on the PATH")
	}
	return path
}

// NodePackage is the folder of an npm package listed in testdata/node.
func NodePackage(t testing.TB, name string) string {
	t.Helper()
	Program(t, "node")
	path := filepath.Join(Root(t), "testdata", "node", "node_modules", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, name+" (run npm ci in testdata/node)")
	}
	return path
}

// Check runs a property test from a fixed seed, so that a run repeats. Pass
// -rapid.seed to try others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
