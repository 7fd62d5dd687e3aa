package daemon_test

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/daemon"
	"github.com/ambit/ambit/internal/home"
)

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	require.NoError(t, os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o600))
	h, err := home.At(t.TempDir())
	require.NoError(t, err)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	log, writer := io.Pipe()
	go func() {
		settings := daemon.Settings{Listen: "127.0.0.1:0", Certificate: file, Key: file}
		writer.CloseWithError(daemon.Run(ctx, h, settings, slog.New(slog.NewTextHandler(writer, nil))))
	}()
	lines := bufio.NewReader(log)
	first, err := lines.ReadString('\n')
	require.NoError(t, err)
	response, err := donor.Client().Get(regexp.MustCompile(`https://\S+`).FindString(first) + "/readyz")
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, 200, response.StatusCode)

	stop()
	rest, err := io.ReadAll(lines)
	require.NoError(t, err)
	assert.Contains(t, string(rest), "stopped")
}
