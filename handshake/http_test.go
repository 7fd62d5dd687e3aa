package handshake_test

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
)

func echo(_ context.Context, _ *handshake.Session, task envelope.Task) (jsontext.Value, error) {
	switch string(task.Input) {
	case `"fail"`:
		return nil, errDisk
	case `"garble"`:
		return []byte("{"), nil
	}
	return task.Input, nil
}

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestCallsOverHTTP(t *testing.T) {
	b := newPeer()
	conn := must(handshake.Dialer{Agent: newPeer().Agent}.Dial(t.Context(), serve(t, &handshake.Server{Agent: b.Agent, Perform: echo}), b.DID(), proposal))
	for _, input := range []string{`"fail"`, `"garble"`} {
		_, err := conn.Call(t.Context(), envelope.Task{Capability: "build.code", Input: []byte(input)})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), errDisk.Error())
	}
	var callers sync.WaitGroup
	for i := range 16 {
		callers.Go(func() {
			output, err := conn.Call(t.Context(), envelope.Task{Capability: "build.code", Input: fmt.Append(nil, i)})
			assert.NoError(t, err)
			assert.Equal(t, fmt.Sprint(i), string(output))
		})
	}
	callers.Wait()
	require.NoError(t, conn.Close(t.Context()))
	_, err := conn.Call(t.Context(), review)
	require.ErrorIs(t, err, envelope.ErrSessionClosed)
}

func TestDialSaysWhyItFailed(t *testing.T) {
	b := newPeer()
	url, dialer := serve(t, &handshake.Server{Agent: b.Agent}), handshake.Dialer{Agent: newPeer().Agent}
	_, err := dialer.Dial(t.Context(), url, b.DID(), handshake.Proposal{Capabilities: []string{"fly.kite"}})
	require.ErrorIs(t, err, envelope.ErrCapabilityMismatch)
	_, err = dialer.Dial(t.Context(), url, newPeer().DID(), proposal)
	require.ErrorIs(t, err, envelope.ErrWrongRecipient)
	_, err = handshake.Dialer{Agent: newPeer(withValues(nil, "honesty")).Agent}.Dial(t.Context(), url, b.DID(), proposal)
	require.ErrorIs(t, err, envelope.ErrCardRequired)
	_, err = dialer.Dial(t.Context(), serve(t, http.RedirectHandler(url, http.StatusTemporaryRedirect)), b.DID(), proposal)
	require.ErrorContains(t, err, "status 307")
}

func TestALostResponseEndsTheSession(t *testing.T) {
	a, b := newPeer(), newPeer()
	server := &handshake.Server{Agent: b.Agent, Perform: func(context.Context, *handshake.Session, envelope.Task) (jsontext.Value, error) {
		panic(http.ErrAbortHandler)
	}}
	conn := must(handshake.Dialer{Agent: a.Agent}.Dial(t.Context(), serve(t, server), b.DID(), proposal))
	_, err := conn.Call(t.Context(), review)
	require.Error(t, err)
	_, err = conn.Call(t.Context(), review)
	require.ErrorIs(t, err, envelope.ErrSessionClosed)
	assert.Equal(t, handshake.Closed, conn.Session().State(noon))
}

func TestAServerAnswersAFaultWithItsCode(t *testing.T) {
	for method, status := range map[string]int{http.MethodGet: http.StatusMethodNotAllowed, http.MethodPost: http.StatusBadRequest} {
		response := httptest.NewRecorder()
		(&handshake.Server{Agent: newPeer().Agent}).ServeHTTP(response, httptest.NewRequest(method, "/", strings.NewReader("{")))
		assert.Equal(t, status, response.Code)
		assert.ErrorIs(t, must(envelope.ParseError(response.Body.Bytes())), envelope.ErrMalformed)
	}
}
