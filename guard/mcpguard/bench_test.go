package mcpguard_test

import (
	"bufio"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/mcpguard"
)

// BenchmarkProxy is an allowed call through a proxy in this process, for profiling.
func BenchmarkProxy(b *testing.B) {
	contract, err := authority.ParseContract("shop.json", []byte(shopContract))
	require.NoError(b, err)
	g, err := guard.Open(b.Context(), filepath.Join(b.TempDir(), "home"), guard.Config{Contract: contract})
	require.NoError(b, err)
	defer g.Close()
	proxy, err := mcpguard.NewProxy(g, journal(b.TempDir()).server("puppet"), mcpguard.ProxyOptions{Resource: "shop"})
	require.NoError(b, err)
	proxyIn, in := io.Pipe()
	out, proxyOut := io.Pipe()
	ended := make(chan error)
	go func() { ended <- proxy.ServeStdio(b.Context(), proxyIn, proxyOut) }()

	line, answers := []byte(toolCall(1, "echo", `{"message":"hello"}`)+"\n"), bufio.NewScanner(out)
	for b.Loop() {
		if _, err := in.Write(line); err != nil || !answers.Scan() {
			b.Fatal("the proxy has stopped")
		}
	}
	require.Contains(b, answers.Text(), `"n":1.0`)
	require.NoError(b, in.Close())
	require.NoError(b, <-ended)
}
